import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../ledger/sqlite.ts";
import { isAlive, pidOf, thisProcess } from "./processes.ts";

/** The process that holds a home, or held it last. */
export interface Holder {
  pid: number;
  running: boolean;
  startedAt: number;
  /** Its last sign of life, to the minute. */
  aliveAt: number;
}

export interface HomeLock {
  /** Says that a bot, and not a passing command, holds the home. */
  announce(now: number): void;
  signOfLife(now: number): void;
  release(): void;
}

const holderPath = (store: string) => join(store, "bot.json");

export function holderOf(store: string): Holder | undefined {
  try {
    const { identity, startedAt, stopped } = JSON.parse(readFileSync(holderPath(store), "utf8"));
    return {
      pid: pidOf(identity),
      running: !stopped && isAlive(identity),
      startedAt,
      aliveAt: statSync(holderPath(store)).mtimeMs,
    };
  } catch {
    return undefined;
  }
}

/**
 * Takes the home, or gives nothing when another process has it. The lock is SQLite's lock on an empty file,
 * which the system drops the moment its process dies.
 */
export function lockHome(store: string, waitMs: number): HomeLock | undefined {
  const database = connect(join(store, "lock"), { timeout: waitMs });
  try {
    database.pragma("journal_mode = MEMORY");
    database.exec("BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if ((error as { code?: string }).code === "SQLITE_BUSY") return undefined;
    throw error;
  }
  let announced: object | undefined;
  const note = (holder: object) => ignoringErrors(() => writeFileSync(holderPath(store), JSON.stringify(holder)));
  return {
    announce(now) {
      announced = { identity: thisProcess(), startedAt: now };
      note(announced);
    },
    signOfLife: (now) => ignoringErrors(() => utimesSync(holderPath(store), new Date(now), new Date(now))),
    release() {
      // A program that embeds the bot may live on after it has stopped it.
      if (announced) note({ ...announced, stopped: true });
      database.close();
    },
  };
}

/** The holder's file only informs, so a full disk must not stop the bot here. */
function ignoringErrors(write: () => void): void {
  try {
    write();
  } catch {}
}
