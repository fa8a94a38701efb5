import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { isatty } from "node:tty";
import { createBot } from "../bot.ts";
import { loadEnvironment } from "../config/environment.ts";
import { createMask } from "../model/secrets.ts";
import { explainFailure, maskFailuresWith } from "./exit.ts";
import { commandPlatforms, isUnused } from "./home.ts";
import { stopSignal } from "./signals.ts";

/** Runs the bot until a signal stops it. */
export async function start(home: string): Promise<void> {
  const stopped = once(stopSignal(), "abort");
  const environment = loadEnvironment(home);
  maskFailuresWith(createMask(environment.secrets));
  process.on("unhandledRejection", explainFailure);

  const demo = isUnused(home, environment) ? (await import("./demo.ts")).prepareDemo() : undefined;
  const terminal = isatty(0) ? inForeground() : commandPlatforms(environment).length === 0;
  const bot = createBot({ home, terminal, ...demo });
  await bot.start();
  await stopped;
  await bot.stop();
}

/** The system suspends a background process that reads its terminal. */
function inForeground(): boolean {
  if (process.platform !== "linux")
    return execFileSync("/bin/ps", ["-o", "stat=", "-p", `${process.pid}`]).includes("+");
  const stat = readFileSync("/proc/self/stat", "utf8");
  const [, , ourGroup, , , foregroundGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return ourGroup === foregroundGroup;
}
