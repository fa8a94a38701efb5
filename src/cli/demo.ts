import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { homePaths } from "../config/home.ts";
import type { Environment } from "../model/execution.ts";

const DEMO_JOBS = new URL("../../../examples/demo/jobs.yaml", import.meta.url);

/** Greets a newcomer, and makes a home for the example jobs that lasts as long as this process. */
export function prepareDemo(unusedHome: string): { home: string; env: Environment } {
  const home = mkdtempSync(join(tmpdir(), "whileaway-demo-"));
  process.on("exit", () => rmSync(home, { recursive: true, force: true }));
  copyFileSync(DEMO_JOBS, homePaths(home).jobs);
  console.log(`This is a demo, since ${unusedHome} has no jobs.yaml and no token.\n`);
  // No other setting gets through, so nothing can reach the network.
  return { home, env: { PATH: process.env.PATH } };
}
