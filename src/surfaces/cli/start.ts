import { once } from "node:events";
import { rmSync } from "node:fs";
import { isatty } from "node:tty";
import { openConfiguration } from "../../config/configuration.ts";
import { commandPlatforms, loadEnvironment } from "../../config/environment.ts";
import { homePaths } from "../../config/home.ts";
import { inForeground } from "../../host/processes.ts";
import { createMask } from "../../secrets/mask.ts";
import { startService } from "../../wiring/service.ts";
import { explainFailure, maskFailuresWith } from "./exit.ts";
import { isUnused } from "./home.ts";
import { stopSignal } from "./signals.ts";

/** Runs the bot until a signal stops it. */
export async function start(home: string): Promise<void> {
  const giveUp = stopSignal();
  const stopped = once(giveUp, "abort");
  const environment = loadEnvironment(home);
  maskFailuresWith(createMask(environment.secrets));
  process.on("unhandledRejection", explainFailure);

  const demo = isUnused(home, environment) ? (await import("./demo.ts")).prepareDemo() : undefined;
  const terminal = isatty(0) ? inForeground() : commandPlatforms(environment).length === 0;
  const config = openConfiguration({ home, now: Date.now, ...demo });
  const service = await startService(config, { terminal, adapters: {}, giveUp });
  // Whatever an embedding program had added to this home is gone, now that a plain bot holds it.
  rmSync(homePaths(config.home).program, { force: true });
  await stopped;
  await service.stop();
}
