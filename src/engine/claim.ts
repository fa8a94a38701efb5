import { channelsOf } from "../core/catalog.ts";
import type { StoredJob } from "../core/job.ts";
import { dueSlots, type Plan, recurs, type Slots, spend, unspentSlot } from "../core/plan.ts";
import { MAX_COALESCED, type Run } from "../core/run.ts";
import { conversationEnd } from "../core/waiting.ts";
import type { Schedule } from "../time/schedule.ts";
import { nextSlot, slotsThrough } from "../time/slots.ts";
import type { Core } from "./core.ts";
import { resumed } from "./planner.ts";
import { createRun, follows, oneSlot, recordMissed } from "./records.ts";

/** A timer is never exact, so even `catchUp: 0` forgives this much. */
const ON_TIME_MS = 2000;

export function tooLate(catchUpMs: number, lateMs: number): boolean {
  return lateMs > Math.max(catchUpMs, ON_TIME_MS);
}

/** Until when all of a heartbeat's channels are in conversation: in the past when it may run. */
export function deferredUntil({ ledger, catalog }: Core, job: StoredJob, now: number): number {
  if (!job.heartbeat || job.urgent) return 0;
  const holds = ledger.holds.active(now);
  return Math.min(...channelsOf(catalog(), job).map(({ address }) => conversationEnd(holds, address)));
}

/**
 * Gives every due slot of a job that is not paused a run or a `missed` record, and moves its plan on.
 * Returns the slots that were missed for good, with no run to catch up.
 */
export function claimSlots(
  core: Core,
  job: StoredJob,
  schedule: Schedule,
  stored: Plan,
  now: number,
  catchUpMs = job.catchUpMs,
): Slots[] {
  const plan = resumed(stored, schedule, stored.pausedUntil);
  const until = now - plan.graceMs;
  const pieces =
    plan.nextSlot === null || plan.nextSlot > until ? [] : dueSlots(schedule, plan.spent, plan.nextSlot, until);
  const newest = pieces.at(-1);
  if (!newest) {
    core.ledger.plans.save(plan);
    return [];
  }
  const next = recurs(schedule) ? unspentSlot(schedule, plan.spent, newest.last) : null;
  const advance = (change: Partial<Plan>) =>
    core.ledger.plans.save({ ...plan, nextSlot: next, plannedAt: now, ...change });

  if (absorbedByWaitingWork(core, job, schedule, pieces, now)) {
    advance({ spent: spend(plan, pieces[0]?.first ?? newest.first, newest.last), unbroken: true });
    return [];
  }
  const late = tooLate(catchUpMs, until - newest.last);
  const missed = late ? pieces : [...pieces.slice(0, -1), ...allButLast(schedule, newest)];
  for (const slots of missed) recordMissed(core, job, slots, "away", now);
  if (late) {
    advance({ unbroken: false });
    return missed;
  }
  const status = deferredUntil(core, job, now) > now ? "deferred" : "queued";
  createRun(core, job, { status, trigger: "schedule", slots: oneSlot(newest.last) });
  const unbroken = plan.unbroken && missed.length === 0;
  advance({ spent: spend({ spent: plan.spent, unbroken }, newest.last, newest.last), unbroken: true });
  return [];
}

function allButLast(schedule: Schedule, { first, last, count }: Slots): Slots[] {
  return count > 1 ? [{ first, ...slotsThrough(schedule, first, last - 1) }] : [];
}

/** Slots that find a question open, or a run not yet over, start nothing. */
function absorbedByWaitingWork(core: Core, job: StoredJob, schedule: Schedule, pieces: Slots[], now: number): boolean {
  const { runs, questions } = core.ledger;
  if (!runs.activeOf(job.id) && !questions.of(job.id)) return false;
  for (const slots of pieces) {
    const active = runs.activeOf(job.id);
    if (active?.status === "deferred") merge(core, job, schedule, active, slots, now);
    else recordMissed(core, job, slots, active ? "overlap" : "needs-input", now);
  }
  return true;
}

function merge(core: Core, job: StoredJob, schedule: Schedule, deferred: Run, slots: Slots, now: number): void {
  let { first, count } = slots;
  const most = follows(job, deferred, first) ? MAX_COALESCED : 0;
  for (let merged = deferred.slots; merged < most && count > 0; count--) {
    core.ledger.runs.resize(deferred.id, ++merged, first);
    first = nextSlot(schedule, first) ?? first;
  }
  if (count > 0) recordMissed(core, job, { first, last: slots.last, count }, "coalesced", now);
}
