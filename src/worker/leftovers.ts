import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureStore, homePaths } from "../config/home.ts";
import { errorMessage } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { killProcesses } from "../host/end-processes.ts";
import { identify, isAlive, thisProcess } from "../host/processes.ts";

/** Ends what dead workers of this home left running, and keeps the notes that let the next do the same for us. */
export function openProcessNotes(home: string, log: Log) {
  const folder = join(homePaths(home).store, "running");
  const pathOf = (id: string) => join(folder, encodeURIComponent(id));
  let told = false;

  /** A worker whose home is read-only or full is still of use. */
  function attempt(change: () => void): void {
    try {
      change();
    } catch (error) {
      if (!told) log("warn", `If this worker is killed, its commands may be left running: ${errorMessage(error)}`);
      told = true;
    }
  }

  attempt(() => {
    ensureStore(home);
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(folder)) {
      const [worker = "", group] = readFileSync(join(folder, name), "utf8").split("\n");
      if (isAlive(worker)) continue;
      if (group) killProcesses(group);
      rmSync(join(folder, name), { force: true });
    }
  });

  return {
    note: (id: string, pid: number) => attempt(() => writeFileSync(pathOf(id), `${thisProcess()}\n${identify(pid)}`)),
    clear: (id: string) => attempt(() => rmSync(pathOf(id), { force: true })),
  };
}
