import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { errorMessage } from "../../core/errors.ts";
import type { Environment, Execution, RunContext } from "../../core/execution.ts";
import type { CommandTask, StoredJob } from "../../core/job.ts";
import { type Output, parseOutput } from "../../core/output.ts";
import { endGroup } from "../../host/processes.ts";
import { BOT_CREDENTIALS } from "../../secrets/mask.ts";
import type { Capture } from "../../text/capture.ts";
import { tail } from "../../text/text.ts";
import { type Exit, startChild } from "./child.ts";

const KEPT_TAIL_LENGTH = 4000;
/**
 * Becomes the job's shell once it is sent a line, which happens when its process is on record. So a crash cannot
 * leave a command running that recovery does not know of.
 */
const GATE = ["-c", 'read _ && exec "$@" </dev/null', "whileaway"];

export async function runCommand(job: StoredJob, task: CommandTask, context: RunContext): Promise<Execution> {
  const command = [task.shell ?? "/bin/sh", "-c", task.command];
  const cwd = resolve(context.home, task.cwd?.replace(/^~(?=\/|$)/, homedir) ?? ".");
  const env = environmentOf(job, task, context);
  const { child, exited } = startChild("/bin/sh", [...GATE, ...command], "pipe", { cwd, env, detached: true });
  const { pid } = child;
  if (pid === undefined) {
    const error = await exited.catch(errorMessage);
    const text = existsSync(cwd) ? `Could not start the command: ${error}` : `The folder ${cwd} does not exist.`;
    return { output: { status: "error", text }, evidence: { neverStarted: true } };
  }
  context.onProcess(pid);
  child.stdin?.on("error", () => {}).end("\n");
  let ending: Promise<void> | undefined;
  const end = () => {
    ending = endGroup(pid);
  };
  context.signal.addEventListener("abort", end);
  const exit = await exited;
  context.signal.removeEventListener("abort", end);
  await ending;
  return executionOf(exit, task.output, context.mask);
}

const WITHOUT_CREDENTIALS = Object.fromEntries([...BOT_CREDENTIALS].map((name) => [name, undefined]));

function environmentOf(job: StoredJob, task: CommandTask, context: RunContext): Environment {
  return {
    ...context.env,
    ...WITHOUT_CREDENTIALS,
    WHILEAWAY_JOB: job.id,
    WHILEAWAY_SLOT: new Date(context.slot).toISOString(),
    WHILEAWAY_SINCE: context.since === undefined ? "" : new Date(context.since).toISOString(),
    WHILEAWAY_COALESCED: `${context.coalesced}`,
    WHILEAWAY_STATE: JSON.stringify(context.memory.state ?? null),
    WHILEAWAY_INPUT: context.input,
    ...task.env,
  };
}

/** What a finished command amounts to. */
export function executionOf(exit: Exit, output: CommandTask["output"], mask: (text: string) => string): Execution {
  // Masked before it is cut, since half a secret would not be recognised.
  const tailOf = (capture: Capture) => tail(mask(printed(capture)), KEPT_TAIL_LENGTH);
  const ending = exit.signal ? { signal: exit.signal } : { exitCode: exit.code ?? undefined };
  const stderr = tailOf(exit.stderr);
  if (exit.code !== 0) return { output: { status: "error", text: stderr || tailOf(exit.stdout) }, evidence: ending };
  return {
    output: output === "json" ? structured(exit.stdout, mask) : { text: printed(exit.stdout) },
    stderr: stderr || undefined,
    evidence: ending,
  };
}

function printed(capture: Capture): string {
  const text = capture.text().trimEnd();
  return text.includes("\u001b") ? stripVTControlCharacters(text) : text;
}

function structured(stdout: Capture, mask: (text: string) => string): Output {
  if (stdout.overflowed()) return { status: "error", text: "The JSON output is larger than 1 MiB." };
  const text = stdout.text().trim();
  try {
    return text === "" ? {} : parseOutput(JSON.parse(text));
  } catch (error) {
    if (!(error instanceof SyntaxError)) return { status: "error", text: errorMessage(error) };
    // The parser's own message quotes a cut of the text, which masking could miss.
    const cause = error.message.replace(/, (\.\.\.)?".*/s, "");
    return { status: "error", text: `${tail(mask(text), 300)}\n\nThe output is not valid JSON: ${cause}` };
  }
}
