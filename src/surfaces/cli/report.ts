import { constants } from "node:os";
import { readEnvFile } from "../../config/env-file.ts";
import { homePaths } from "../../config/home.ts";
import { parseUrl } from "../../config/values.ts";
import { errorMessage, UserError } from "../../core/errors.ts";
import type { Execution } from "../../core/execution.ts";
import { mapStrings } from "../../core/json.ts";
import type { Reported } from "../../engine/reported.ts";
import type { Exit } from "../../kinds/command/child.ts";
import { judgeExit, readExit } from "../../kinds/command/exit.ts";
import { createMask, isSecretName, type Mask } from "../../secrets/mask.ts";
import { passThrough } from "./pass-through.ts";

interface ReportRequest {
  home: string;
  id: string;
  command: string[];
  url?: string;
  output?: "text" | "json";
}

interface Ending {
  code: number;
  execution: Execution;
}

/** Returns the command's exit code. Nothing of ours is opened before it has run, so nothing can keep it from running. */
export async function report({ home, id, command, url, output = "text" }: ReportRequest): Promise<number> {
  const startedAt = performance.now();
  const ending = await passThrough(command).then(
    (exit) => ended(exit, output),
    (error) => notStarted(command, error),
  );
  const durationMs = Math.round(performance.now() - startedAt);
  const secrets = Object.entries(process.env).flatMap(([name, value]) => (value && isSecretName(name) ? value : []));
  const mask = createMask(secrets);
  try {
    const reported = { execution: masked(ending.execution, mask), format: output, durationMs };
    await (url === undefined ? reportHere(home, id, reported) : reportTo(url, home, id, reported));
  } catch (error) {
    console.error(mask(`whileaway: Could not report to ${id}. ${errorMessage(error)}`));
  }
  return ending.code;
}

function ended(exit: Exit, output: "text" | "json"): Ending {
  const code = exit.signal ? 128 + constants.signals[exit.signal] : (exit.code ?? 1);
  return { code, execution: readExit(exit, output) };
}

/** The exit codes are those of a shell. */
function notStarted([program]: string[], error: NodeJS.ErrnoException): Ending {
  const missing = error.code === "ENOENT";
  const cause = missing ? "there is no such program" : error.code === "EACCES" ? "permission denied" : error.message;
  const text = `Could not start ${program}: ${cause}.`;
  console.error(`whileaway: ${text}`);
  const code = missing ? 127 : 126;
  return {
    code,
    execution: { output: { status: "error", text }, evidence: { exitCode: code } },
  };
}

/** The bot does not know the secrets of the environment that the command ran in. */
function masked({ output: { state, status, format, ...shown }, ...rest }: Execution, mask: Mask): Execution {
  return { ...mapStrings(rest, mask), output: { ...mapStrings(shown, mask), state, status, format } };
}

async function reportHere(home: string, id: string, reported: Reported): Promise<void> {
  const { openHome, takeSnapshot } = await import("./open.ts");
  const { createIntake } = await import("../http/intake.ts");
  const { findJob } = await import("../../pages/snapshot.ts");
  const { openCore } = await import("../../wiring/core.ts");
  const config = openHome(home);
  const core = openCore(config);
  try {
    const job = findJob(takeSnapshot(config, core.ledger.sql), id);
    await createIntake(core)(job, reported);
  } finally {
    core.ledger.close();
  }
}

async function reportTo(url: string, home: string, id: string, reported: Reported) {
  const name = "WHILEAWAY_HTTP_TOKEN";
  const token = (process.env[name] || readEnvFile(homePaths(home).env).entries.get(name)?.value)?.trim();
  if (!token) throw new UserError(`--url needs the bot's ${name} in the environment.`);
  const { sendReport } = await import("../http/client.ts");
  await sendReport(
    { url: parseUrl(url), token, id },
    judgeExit(reported.execution, { output: reported.format }, String),
    reported.durationMs ?? 0,
  );
}
