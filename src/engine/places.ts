import type { Catalog } from "../core/catalog.ts";
import { lateAfterMs } from "../core/plan.ts";
import type { Run } from "../core/run.ts";
import { waitingNotice } from "../pages/messages/notices.ts";
import { MINUTE_MS, SECOND_MS } from "../time/units.ts";
import { type Core, type Stage, soonest } from "./core.ts";
import { isSwitchedOff, missQueued, tellMissed, withdrawQueued } from "./missed.ts";
import { postNotice } from "./outbox.ts";
import { raiseWarning } from "./warnings.ts";

const LONG_WAIT_MS = 5 * MINUTE_MS;
/** Reading a long queue at every pass would be slow. This is less than the lateness that any `catchUp` forgives. */
const LOOK_EVERY_MS = SECOND_MS;

/**
 * Looks after the runs that wait for one of the `concurrency` places. It drops a run that has become too late for its
 * job's `catchUp` or whose job was paused or disabled, and warns of a long wait. It comes first in a pass, so that
 * such a run neither starts nor makes its job miss the next slot.
 */
export function createPlaceWatch(core: Core): Stage {
  const { ledger } = core;
  /** When each queued run was first seen. Its slot can be much older, as when it is catching up. */
  let waits = new Map<number, { since: number; isWarned: boolean }>();
  let last: { at: number; catalog: Catalog } | undefined;

  return (now) => {
    const catalog = core.catalog();
    // What was queued before this start is the scheduler's to judge, as missed while the bot was away.
    last ??= { at: now, catalog };
    if (ledger.runs.queued(true, 1).length === 0) return undefined;
    if (catalog === last.catalog && now >= last.at && now < last.at + LOOK_EVERY_MS) return last.at + LOOK_EVERY_MS;
    last = { at: now, catalog };

    const nextDropAt = dropOutdated(core, now);
    const queued = ledger.runs.queued(true, -1);
    waits = new Map(queued.map(({ id }) => [id, waits.get(id) ?? { since: now, isWarned: false }]));
    const long: Run[] = [];
    let nextWarningAt: number | undefined;
    for (const run of queued) {
      const wait = waits.get(run.id);
      if (!wait || wait.isWarned) continue;
      wait.since = Math.min(wait.since, now);
      wait.isWarned = now - wait.since >= LONG_WAIT_MS;
      if (wait.isWarned) long.push(run);
      else nextWarningAt = soonest(nextWarningAt, wait.since + LONG_WAIT_MS);
    }
    if (long.length > 0) ledger.write(() => warnOfLongWait(core, long, now));
    return soonest(nextDropAt, nextWarningAt);
  };
}

/** Returns when the next of the remaining runs becomes too late. A run that someone asked for never does. */
function dropOutdated(core: Core, now: number): number | undefined {
  const { ledger } = core;
  const scheduled = ledger.runs.queued(true, -1).flatMap((run) => {
    const job = core.catalog().jobs.get(run.jobId);
    if (!job || run.trigger !== "schedule") return [];
    const isPaused = isSwitchedOff(core, job, run, now);
    // A heartbeat is late on purpose after a conversation.
    return { run, job, isPaused, tooLateAt: job.heartbeat ? Infinity : run.lastSlot + lateAfterMs(job.catchUpMs) };
  });
  const paused = scheduled.filter(({ isPaused }) => isPaused);
  const late = scheduled.filter(({ isPaused, tooLateAt }) => !isPaused && tooLateAt <= now);
  if (paused.length + late.length > 0) {
    ledger.write(() => {
      for (const { job, run } of paused) withdrawQueued(core, job, run, now);
      for (const { run } of late) missQueued(core, run, "no-place", now);
      const missed = late.map(({ job, run }) => ({ job, count: run.slots, lastSlot: run.lastSlot }));
      tellMissed(core, missed, "no-place", now);
    });
  }
  return soonest(...scheduled.map(({ tooLateAt }) => tooLateAt).filter((at) => at > now));
}

/** The notice goes to the default channel, because it names jobs that the waiting job's own channels may not know of. */
function warnOfLongWait(core: Core, runs: Run[], now: number): void {
  const { ledger } = core;
  const channels = core.catalog().channels.slice(0, 1);
  const holders = ledger.runs.placeHolders().map(({ name }) => name);
  // Runs that join a queue of which the owner has just heard are listed under "Needs you" without another message.
  const isKnown = ledger.warnings.unacknowledged("waiting").length > 0;
  const text = holders.join("\n");
  const news = runs.filter(({ jobId, name }) =>
    raiseWarning(core, { jobId, name, kind: "waiting", text }, channels, now),
  );
  const names = runs.map(({ name }) => name);
  if (news.length > 0 && !isKnown) postNotice(core, waitingNotice(names, holders, LONG_WAIT_MS), channels);
}
