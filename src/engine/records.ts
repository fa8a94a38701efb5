import type { StoredJob } from "../core/job.ts";
import type { Slots } from "../core/plan.ts";
import type { MissedReason, Run } from "../core/run.ts";
import { kindOf } from "../kinds/kinds.ts";
import type { NewRun } from "../ledger/runs.ts";
import { nextSlot } from "../time/slots.ts";
import type { Core } from "./core.ts";

export const oneSlot = (slot: number): Slots => ({ first: slot, last: slot, count: 1 });

export function createRun({ ledger, mask }: Core, job: StoredJob, run: NewRun): number {
  const needsPlace = !job.worker && kindOf(job).needsPlace;
  const definition = ledger.runs.saveDefinition(job, mask);
  return ledger.runs.create({ jobId: job.id, name: mask(job.name), definition }, { ...run, needsPlace });
}

export function storedJobOf({ ledger, catalog }: Core, run: Run): StoredJob {
  return ledger.runs.card(run, catalog().jobs.get(run.jobId));
}

/** A record's slots are consecutive, so it can take only the very next one. */
export function follows({ schedule }: StoredJob, record: Run, slot: number): boolean {
  return schedule !== undefined && nextSlot(schedule, record.lastSlot) === slot;
}

/** Each absence gets a record of its own. Slots missed for a lasting reason add up in one. */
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

/** An answer may be a password. The ledger keeps it in clear only until its run has it, or can no longer start. */
export function maskStoredAnswer({ ledger, mask }: Core, { id, input }: Run): void {
  if (input !== null) ledger.runs.setInput(id, mask(input));
}

/** SQLite's log keeps old copies of a row until it is emptied. Call this outside a transaction. */
export function emptyLog(core: Core): void {
  try {
    core.ledger.sql.get("PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (error) {
    core.trouble(error);
  }
}

export function missQueued(core: Core, run: Run, reason: MissedReason, now: number): void {
  const { ledger } = core;
  maskStoredAnswer(core, run);
  if (ledger.runs.miss(run.id, reason, now)) ledger.tallies.add(run.jobId, now, { missed: run.slots });
}
