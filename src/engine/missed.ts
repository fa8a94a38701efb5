import { type Channel, channelsOf } from "../core/catalog.ts";
import type { StoredJob } from "../core/job.ts";
import { recurs, type Slots } from "../core/plan.ts";
import type { MissedReason, Run } from "../core/run.ts";
import { runsElsewhere } from "../kinds/kinds.ts";
import { type MissedCause, type MissedJob, missedNotice } from "../pages/messages/notices.ts";
import { type Core, localNow } from "./core.ts";
import { postNotice } from "./outbox.ts";
import { createRun, follows, maskStoredAnswer } from "./records.ts";
import { raiseWarning } from "./warnings.ts";

// Recording the slots that get no run, and telling the owner of them.

/** Slots of one job that passed for good: no later run makes up for them. */
export interface Missed {
  job: StoredJob;
  count: number;
  lastSlot: number;
}

/** Each absence of the bot gets a record of its own. Slots that are missed for a lasting reason add up in one. */
export function recordMissed(core: Core, job: StoredJob, slots: Slots, reason: MissedReason, now: number): void {
  const { ledger } = core;
  ledger.tallies.add(job.id, now, { missed: slots.count });
  const newest = reason === "away" ? undefined : ledger.runs.newestOf(job.id);
  if (newest?.missedBecause === reason && follows(job, newest, slots.first)) {
    ledger.runs.extendMissed(newest.id, slots, now);
    return;
  }
  createRun(core, job, { status: "missed", trigger: "schedule", slots, missedBecause: reason, finishedAt: now });
  ledger.history.prune(job.id, core.catalog().keep);
}

/** Turns a run that has not started into a `missed` record. */
export function missQueued(core: Core, run: Run, reason: MissedReason, now: number): void {
  const { ledger } = core;
  maskStoredAnswer(core, run);
  if (!ledger.runs.miss(run.id, reason, now)) return;
  ledger.tallies.add(run.jobId, now, { missed: run.slots });
  ledger.warnings.end(run.jobId, "waiting", now);
}

/** Whether a run's job was paused or disabled after the schedule had queued it. */
export function isSwitchedOff({ ledger }: Core, job: StoredJob, run: Run, now: number): boolean {
  return run.trigger === "schedule" && (!job.enabled || (ledger.plans.of(job.id)?.pausedUntil ?? 0) > now);
}

/** Takes back the run of a paused job before it starts. A one-time job gets its slot back, to run after the pause. */
export function withdrawQueued(core: Core, job: StoredJob, run: Run, now: number): void {
  const { runs, plans, warnings } = core.ledger;
  const plan = plans.of(job.id);
  if (!plan || !job.enabled || !job.schedule || recurs(job.schedule) || run.trigger !== "schedule") {
    missQueued(core, run, "paused", now);
    return;
  }
  runs.resize(run.id, 0, run.slot);
  warnings.end(job.id, "waiting", now);
  plans.save({ ...plan, nextSlot: run.slot, spent: [] });
}

/**
 * Counts each job's misses towards its warning, and posts one notice to each chat that names the jobs which post there.
 * A job is left out once it has been told as missing slot after slot.
 */
export function tellMissed(core: Core, missed: Missed[], cause: MissedCause, now: number): void {
  const byJob = new Map<string, Missed>();
  for (const one of missed) byJob.set(one.job.id, { ...one, count: one.count + (byJob.get(one.job.id)?.count ?? 0) });

  const byAddress = new Map<string, { channel: Channel; jobs: MissedJob[] }>();
  for (const { job, count, lastSlot } of byJob.values()) {
    const channels = channelsOf(core.catalog(), job);
    const about = { jobId: job.id, name: core.mask(job.name), count };
    const wasTold = core.ledger.warnings.of(job.id, "missed")?.active;
    // A job that runs elsewhere may well have run while the bot was away.
    const keepsMissing = !runsElsewhere(job) && raiseWarning(core, { ...about, kind: "missed" }, channels, now);
    const comesAgain = job.schedule !== undefined && recurs(job.schedule);
    if (wasTold || (cause === "no-place" && comesAgain && !keepsMissing)) continue;
    for (const channel of channels) {
      const entry = byAddress.get(channel.address) ?? { channel, jobs: [] };
      entry.jobs.push({ ...about, lastSlot, keepsMissing });
      byAddress.set(channel.address, entry);
    }
  }
  for (const { channel, jobs } of byAddress.values())
    postNotice(core, missedNotice(jobs, cause, localNow(core)), [channel]);
}
