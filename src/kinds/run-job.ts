import { backoffMs } from "../core/backoff.ts";
import { errorMessage } from "../core/errors.ts";
import type { Execution, RunContext, StopReason } from "../core/execution.ts";
import type { Job } from "../core/job.ts";
import { failure, type Result } from "../core/result.ts";
import { type Clock, sleep } from "../time/clock.ts";
import { formatDuration } from "../time/duration.ts";
import { runCommand } from "./command/command.ts";
import { runFunction } from "./function/function.ts";
import { toResult } from "./to-result.ts";

/** How long a job that was told to stop may take to wind up before it is given up on. */
const WIND_UP_MS = 4000;

/** Runs a job of any kind, on the bot or on a worker, with its time-out and retries. Never rejects. */
export async function runJob(job: Job, context: RunContext, clock: Clock): Promise<Result> {
  let tokens = 0;
  for (let tries = 1; ; tries++) {
    const tokensLeft = context.tokensLeft === undefined ? undefined : context.tokensLeft - tokens;
    const result = await tryOnce(job, { ...context, tokensLeft }, clock);
    tokens += result.evidence.tokens ?? 0;
    const again = tries <= job.retries && (result.status === "error" || result.status === "timeout");
    if (again) await sleep(clock, backoffMs(tries, 2000, 60_000), context.signal);
    if (again && !context.signal.aborted) continue;
    return {
      ...result,
      evidence: { ...result.evidence, tokens: tokens || undefined, tries: tries > 1 ? tries : undefined },
    };
  }
}

export function stopped(reason: Exclude<StopReason, "timeout">): string {
  return reason === "stopped" ? "Stopped on request." : "Stopped because whileaway was shutting down.";
}

async function tryOnce(job: Job, context: RunContext, clock: Clock): Promise<Result> {
  const controller = new AbortController();
  const { signal } = controller;
  const relay = () => controller.abort(context.signal.reason);
  context.signal.addEventListener("abort", relay);
  let cancelTimer = clock.after(job.timeoutMs, () => controller.abort("timeout" satisfies StopReason));

  const execution = await new Promise<Execution>((resolve, reject) => {
    signal.addEventListener("abort", () => {
      cancelTimer();
      cancelTimer = clock.after(WIND_UP_MS, () => resolve({ output: {} }));
    });
    execute(job, { ...context, signal }).then(resolve, reject);
  }).catch((error): Execution => ({ output: { status: "error", text: signal.aborted ? "" : errorMessage(error) } }));
  cancelTimer();
  context.signal.removeEventListener("abort", relay);

  const result = await toResult(job, execution, context);
  if (!signal.aborted) return result;
  const reason: StopReason = signal.reason;
  const cause = reason === "timeout" ? `Timed out after ${formatDuration(job.timeoutMs)}.` : stopped(reason);
  return failure(reason === "timeout" ? "timeout" : "interrupted", `${result.text}\n${cause}`.trim(), result.evidence);
}

async function execute(job: Job, context: RunContext): Promise<Execution> {
  const { task } = job;
  switch (task.kind) {
    case "command":
      return runCommand(job, task, context);
    case "message":
      return { output: { text: task.text } };
    case "function":
      return runFunction(job, task, context);
    case "watch":
      return (await import("./watch/watch.ts")).runWatch(job, task, context);
    case "prompt":
      return (await import("./prompt/prompt.ts")).runPrompt(job, task, context);
    case "expect":
      // A report claims its slot, so the scheduler runs only those that got none.
      return {
        output: { status: "error", text: `No result was reported within ${formatDuration(task.graceMs)} of its time.` },
        evidence: { overdue: true },
      };
  }
}
