import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { isatty } from "node:tty";
import { createBot } from "../bot.ts";
import { type BotEnvironment, loadEnvironment } from "../config/environment.ts";
import { homePaths } from "../config/home.ts";
import { createMask } from "../model/secrets.ts";
import { explainFailure, maskFailuresWith } from "./exit.ts";
import { stopSignal } from "./signals.ts";

/** Runs the bot until a signal stops it. */
export async function start(home: string): Promise<void> {
  const stopped = once(stopSignal(), "abort");
  const environment = loadEnvironment(home);
  maskFailuresWith(createMask(environment.secrets));
  process.on("unhandledRejection", explainFailure);

  const demo = isUnused(home, environment) ? (await import("./demo.ts")).prepareDemo(home) : undefined;
  const bot = createBot({ home, terminal: readsTerminal(environment), ...demo });
  await bot.start();
  await stopped;
  await bot.stop();
}

function isUnused(home: string, { telegram, discord }: BotEnvironment): boolean {
  const { jobs, store } = homePaths(home);
  return !telegram && !discord.token && !existsSync(jobs) && !existsSync(store);
}

function readsTerminal({ telegram, discord }: BotEnvironment): boolean {
  if (isatty(0)) return inForeground();
  return !discord.token && (!telegram || telegram.sendOnly);
}

/** The system suspends a background process that reads its terminal. */
function inForeground(): boolean {
  if (process.platform !== "linux")
    return execFileSync("/bin/ps", ["-o", "stat=", "-p", `${process.pid}`]).includes("+");
  const stat = readFileSync("/proc/self/stat", "utf8");
  const [, , ourGroup, , , foregroundGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return ourGroup === foregroundGroup;
}
