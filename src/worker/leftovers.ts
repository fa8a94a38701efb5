import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ensureStore, homePaths } from "../config/home.ts";
import { errorMessage } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { failure } from "../core/result.ts";
import { killProcesses } from "../host/end-processes.ts";
import { identify, isAlive, thisProcess } from "../host/processes.ts";
import type { Tickets } from "./tickets.ts";

// A worker has no ledger. It keeps a small file for each run in hand, so that the run can be ended if the worker dies.

const folderOf = (home: string) => join(homePaths(home).store, "running");

/** The files of this worker. Each is named for a ticket, and holds the identities of the worker and the command. */
export function openRunFiles(home: string, log: Log) {
  const pathOf = (id: string) => join(folderOf(home), encodeURIComponent(id));
  let told = false;

  /** A worker whose home is read-only or full can still run jobs. */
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
    mkdirSync(folderOf(home), { recursive: true });
  });
  return {
    write: (id: string, pid?: number) =>
      attempt(() => writeFileSync(pathOf(id), `${thisProcess()}\n${pid ? identify(pid) : ""}`)),
    remove: (id: string) => attempt(() => rmSync(pathOf(id), { force: true })),
  };
}

/** Kills what dead workers of this home left running, and returns the tickets of those runs. */
export function killLeftovers(home: string): string[] {
  const folder = folderOf(home);
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    try {
      const [worker, command] = readFileSync(join(folder, name), "utf8").split("\n");
      // An empty file is being written by a living worker.
      if (!worker || isAlive(worker)) return [];
      if (command) killProcesses(command);
      return decodeURIComponent(name);
    } catch {
      // Its run has just ended.
      return [];
    }
  });
}

/** Tells the bot that those runs have ended, so that their jobs may run again. */
export async function reportLeftovers(home: string, name: string, ids: string[], tickets: Tickets): Promise<void> {
  const text = `The worker ${name} died during this run, so nobody knows how far it got. Nothing of it is left running.`;
  for (const id of ids) {
    await tickets.finishForDead(id, failure("interrupted", text, { endUnknown: true }));
    rmSync(join(folderOf(home), encodeURIComponent(id)), { force: true });
  }
}

/**
 * Starts a shell that waits for its input to close, which happens however this process dies, and then runs
 * clean-up-main.ts. Returns the function that dismisses it.
 */
export function startWatchdog(home: string, name: string): () => void {
  const cleanUp = [process.execPath, fileURLToPath(new URL("clean-up-main.js", import.meta.url)), home, name];
  const watchdog = spawn("/bin/sh", ["-c", 'read _ || exec "$@"', "whileaway", ...cleanUp], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  watchdog.on("error", () => {}).unref();
  watchdog.stdin?.on("error", () => {});
  return () => watchdog.stdin?.end("\n");
}
