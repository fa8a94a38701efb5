import type { Catalog } from "../core/catalog.ts";
import { isDraining } from "../core/drain.ts";
import type { Run } from "../core/run.ts";
import { inBatches, type Steps, stageOf } from "../core/steps.ts";
import type { QueuedRun } from "../ledger/run-queue.ts";
import { type LongWait, waitingNotice, whoHoldsLock, whoHoldsPlaces } from "../pages/messages/waiting.ts";
import { MINUTE_MS, SECOND_MS } from "../time/units.ts";
import { type Core, type Stage, soonest } from "./core.ts";
import { countMissed, isSwitchedOff, missQueued, tellMissed, tooLateAt, withdrawQueued } from "./missed.ts";
import { ownersChannels, postNotice } from "./outbox.ts";
import { raiseWarning } from "./warnings.ts";

const LONG_WAIT_MS = 5 * MINUTE_MS;
/** Reading a long queue at every pass would be slow. This is less than the lateness that any `catchUp` forgives. */
const LOOK_EVERY_MS = SECOND_MS;

/**
 * Looks after the runs that wait for one of the `concurrency` places or for a lock. It drops a run that has become too
 * late for its job's `catchUp` or whose job was paused or disabled, and warns of a long wait. It comes first in a pass,
 * so that such a run neither starts nor makes its job miss the next slot.
 */
export function createPlaceWatch(core: Core): Stage {
  const { ledger } = core;
  /** When each queued run was first seen. Its slot can be much older, as when it is catching up. */
  let waits = new Map<number, { since: number; isWarned: boolean }>();
  let last: { at: number; catalog: Catalog } | undefined;

  return stageOf(function* (now) {
    const catalog = core.catalog();
    // The scheduler has just judged what was queued before this start.
    last ??= { at: now, catalog };
    if (ledger.runQueue.isEmpty() || isDraining(ledger.runQueue.drain(), now)) {
      waits.clear();
      return undefined;
    }
    if (catalog === last.catalog && now >= last.at && now < last.at + LOOK_EVERY_MS) return last.at + LOOK_EVERY_MS;
    last = { at: now, catalog };

    const queued = ledger.runQueue.all().filter(({ needsPlace, lock }) => needsPlace || lock);
    const nextDropAt = yield* dropOutdated(core, queued, now);
    waits = new Map(queued.map(({ id }) => [id, waits.get(id) ?? { since: now, isWarned: false }]));
    const long: QueuedRun[] = [];
    let nextWarningAt: number | undefined;
    for (const run of queued) {
      const wait = waits.get(run.id);
      if (!wait || wait.isWarned) continue;
      wait.since = Math.min(wait.since, now);
      wait.isWarned = now - wait.since >= LONG_WAIT_MS;
      if (wait.isWarned) long.push(run);
      else nextWarningAt = soonest(nextWarningAt, wait.since + LONG_WAIT_MS);
    }
    // Runs that join a queue of which the owner has just heard are listed under "Needs you" without another message.
    const known = new Set(long.length > 0 ? ledger.runQueue.causesOfWaits() : []);
    yield* inBatches(long, (batch) => {
      const isTold = ledger.write(() => warnOfLongWait(core, batch, known, long.length - batch.length, now));
      if (isTold) for (const { lock } of long) known.add(lock);
    });
    return soonest(nextDropAt, nextWarningAt);
  });
}

/** The whole record, unless the run has started or ended since the queue was read. */
function stillQueued({ ledger }: Core, { id }: QueuedRun): Run | undefined {
  const run = ledger.runs.get(id);
  return run?.status === "queued" ? run : undefined;
}

/** Returns when the next of the remaining runs becomes too late. Only a run that the schedule has queued ever does. */
function* dropOutdated(core: Core, queued: QueuedRun[], now: number): Steps<number | undefined> {
  const { ledger } = core;
  const { jobs } = core.catalog();
  const drain = ledger.runQueue.drain();
  let nextAt: number | undefined;
  const outdated = queued.flatMap((waiting) => {
    const job = jobs.get(waiting.jobId);
    if (!job) return [];
    // A heartbeat is late on purpose after a conversation. A job with a lock is meant to wait for the other to end.
    const waitsAnyTime = waiting.trigger !== "schedule" || job.heartbeat || (job.lock && !job.hasOwnCatchUp);
    const dropAt = waitsAnyTime ? Infinity : tooLateAt(job, waiting, drain);
    const isPaused = isSwitchedOff(job, waiting, waiting.pausedUntil, now);
    if (isPaused || dropAt <= now) return { waiting, job, isPaused };
    nextAt = soonest(nextAt, dropAt);
    return [];
  });
  let left = outdated.length;
  yield* inBatches(outdated, (batch) =>
    ledger.write(() => {
      const missed = batch.flatMap(({ waiting, job, isPaused }) => {
        const run = stillQueued(core, waiting);
        if (run && isPaused) withdrawQueued(core, job, run, now);
        if (!run || isPaused) return [];
        missQueued(core, run, holderOf(core, waiting) ? "locked" : "no-place", now);
        return { job, count: run.slots, lastSlot: run.lastSlot };
      });
      countMissed(core, missed, "no-place", now);
      left -= batch.length;
      if (left === 0) tellMissed(core, "no-place");
    }),
  );
  return nextAt;
}

const holderOf = ({ ledger }: Core, { lock }: QueuedRun) =>
  lock === null ? undefined : ledger.runQueue.firstOfLock(lock, "running");

/**
 * Returns whether it posted a notice. That goes to the default channel, because it names jobs that the waiting job's
 * own channels may not know of.
 */
function warnOfLongWait(
  core: Core,
  queued: QueuedRun[],
  known: Set<string | null>,
  others: number,
  now: number,
): boolean {
  const { ledger } = core;
  const channels = ownersChannels(core);
  const placeHolders = whoHoldsPlaces(ledger.runs.placeHolders().map(({ name }) => name));
  let isNews = false;
  const waits = queued.flatMap((waiting): LongWait[] => {
    const run = stillQueued(core, waiting);
    if (!run) return [];
    const holder = holderOf(core, waiting);
    const lock = (holder && waiting.lock) ?? undefined;
    const text = holder && lock ? whoHoldsLock(lock, holder.name) : placeHolders;
    const isRaised = raiseWarning(core, { jobId: run.jobId, name: run.name, kind: "waiting", text }, channels, now);
    isNews ||= isRaised && !known.has(waiting.lock);
    return [{ name: run.name, lock, cause: text }];
  });
  if (isNews) postNotice(core, waitingNotice(waits, others, LONG_WAIT_MS), channels);
  return isNews;
}
