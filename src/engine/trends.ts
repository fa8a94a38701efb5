import type { StoredJob } from "../core/job.ts";
import { DURATION } from "../core/metrics.ts";
import { recurs } from "../core/plan.ts";
import { FAILURES } from "../core/result.ts";
import { durationOf, type Run } from "../core/run.ts";
import type { Sample } from "../core/trend.ts";
import { kindOf } from "../kinds/kinds.ts";
import { nextSlot } from "../time/slots.ts";
import { SECOND_MS } from "../time/units.ts";
import type { Core } from "./core.ts";

/** A run is allowed to start this late, or half of the time between runs, before a chart shows a gap. */
const LEAST_LATENESS_MS = 5 * SECOND_MS;

/** Adds a finished run to its job's trend. Call it inside the transaction that finishes the run. */
export function recordTrend({ ledger }: Core, job: StoredJob, run: Run, now: number): void {
  const startedAt = run.startedAt ?? now;
  const { endUnknown, overdue, neverStarted } = run.evidence;
  // A report that does not say how long its work took starts and ends at the same moment.
  const isTimed = !endUnknown && !overdue && !neverStarted && (run.trigger !== "report" || startedAt < now);
  const metrics = { ...run.metrics };
  if (isTimed) metrics[DURATION] ??= durationOf(run) / SECOND_MS;
  ledger.trends.record(job.id, {
    ...{ startedAt, at: now, metrics },
    ok: run.status === "ok",
    failed: FAILURES.some((status) => status === run.status),
    state: stateAfter(run),
    ...expectationOf(job, startedAt, now),
  });
}

/** A run that whileaway itself cut off or could not start says nothing about the thing that the job looks after. */
function stateAfter({ status, evidence }: Run): Sample["state"] {
  if (status === "ok") return "up";
  return (status === "error" || status === "timeout") && !evidence.neverStarted ? "down" : undefined;
}

function expectationOf(job: StoredJob, startedAt: number, now: number): Pick<Sample, "knownUntil" | "gapAfter"> {
  const { schedule } = job;
  const next = schedule && recurs(schedule) ? nextSlot(schedule, now) : undefined;
  if (!schedule || next === undefined) return {};
  const graceMs = kindOf(job).graceMs?.(job.written) ?? 0;
  // A job that runs every five minutes in office hours knows nothing of the night, so the shorter step counts.
  const stepMs = Math.min(next - startedAt, (nextSlot(schedule, next) ?? Infinity) - next);
  return { knownUntil: now + stepMs + graceMs, gapAfter: next + graceMs + Math.max(stepMs / 2, LEAST_LATENESS_MS) };
}
