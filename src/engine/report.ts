import type { Job } from "../core/job.ts";
import { recurs, type Slots, spend, unspentSlot } from "../core/plan.ts";
import type { Result } from "../core/result.ts";
import { nextSlot, slotsThrough } from "../time/slots.ts";
import type { Core } from "./core.ts";
import { finishRun } from "./finish-run.ts";
import { planOf } from "./planner.ts";
import { createRun, oneSlot } from "./records.ts";

/** Records a result that an `expect` job's real runner reported, and returns the run's id. */
export function recordReport(core: Core, job: Job, result: Result, durationMs = 0): number {
  const { ledger } = core;
  return ledger.write(() => {
    const now = core.clock.now();
    const slots = claimReportedSlots(core, job, now) ?? oneSlot(now);
    const id = createRun(core, job, { status: "running", trigger: "report", slots, finishedAt: now });
    const run = ledger.runs.get(id);
    if (run) finishRun(core, job, { ...run, startedAt: now - durationMs }, result, now);
    return id;
  });
}

/** A report answers for the slots that await one, or for the next when it comes a little early. */
function claimReportedSlots(core: Core, { id, schedule }: Job, now: number): Slots | undefined {
  const plan = planOf(core, id, now);
  const first = plan.nextSlot;
  if (!schedule || first === null || plan.pausedUntil > now) return undefined;
  const gapMs = (nextSlot(schedule, first) ?? Infinity) - first;
  // The other machine's interval is not in step with ours, so each report starts it anew.
  const early = schedule.kind !== "interval" && first - now > Math.min(plan.graceMs, gapMs / 2);
  if (early) return undefined;

  const slots = recurs(schedule) && first <= now ? { first, ...slotsThrough(schedule, first, now) } : oneSlot(first);
  const after = schedule.kind === "interval" ? now : slots.last;
  const next = recurs(schedule) ? unspentSlot(schedule, plan.spent, after) : null;
  const spent = spend(plan, first, slots.last);
  core.ledger.plans.save({ ...plan, nextSlot: next, plannedAt: now, spent, unbroken: true });
  return schedule.kind === "interval" && first > now ? undefined : slots;
}
