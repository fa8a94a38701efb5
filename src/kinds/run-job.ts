import { backoffMs } from "../core/backoff.ts";
import { errorMessage } from "../core/errors.ts";
import type { Execution, RunContext, StopReason } from "../core/execution.ts";
import type { Job } from "../core/job.ts";
import { failure, type Result } from "../core/result.ts";
import { type Clock, sleep } from "../time/clock.ts";
import { formatDuration } from "../time/duration.ts";
import { kindOf } from "./kinds.ts";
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
    kindOf(job)
      .run(job, job.task, { ...context, signal })
      .then(resolve, reject);
  }).catch((error): Execution => ({ output: { status: "error", text: signal.aborted ? "" : errorMessage(error) } }));
  cancelTimer();
  context.signal.removeEventListener("abort", relay);

  const result = await toResult(job, execution, context);
  if (!signal.aborted) return result;
  const reason: StopReason = signal.reason;
  const cause = reason === "timeout" ? `Timed out after ${formatDuration(job.timeoutMs)}.` : stopped(reason);
  return failure(reason === "timeout" ? "timeout" : "interrupted", `${result.text}\n${cause}`.trim(), result.evidence);
}
