import { resolve } from "node:path";
import { PROGRAM } from "./home.ts";

export async function backup(home: string, file: string): Promise<void> {
  const names = (await import("../../backup/backup.ts")).backUp(home, file);
  console.log(`Wrote ${resolve(file)}, with ${names.join(", ")}.`);
  console.log("It holds your tokens, so keep it private. Your own scripts are not in it.");
}

export async function restore(home: string, file: string): Promise<void> {
  const { takenAt, skipped, problem } = (await import("../../backup/restore.ts")).restore(home, file);
  console.log(`Restored the backup of ${takenAt} into ${home}.`);
  if (skipped.length > 0) {
    console.log(
      `These one-time jobs were due after the backup, may have run, and will not run again: ${skipped.join(", ")}.`,
    );
    console.log(`If one did not, "${PROGRAM} run ID" runs it.`);
  }
  if (problem) console.log(`The configuration does not load here yet. ${problem}`);
  console.log(`Make sure that the old bot is stopped, then run "${PROGRAM} start".`);
}
