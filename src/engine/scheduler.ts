import { type Catalog, type Channel, channelsOf } from "../core/catalog.ts";
import type { StoredJob } from "../core/job.ts";
import type { Plan } from "../core/plan.ts";
import { runsElsewhere } from "../kinds/kinds.ts";
import { type MissedJob, missedNotice } from "../pages/messages/notices.ts";
import { claimSlots, deferredUntil, tooLate } from "./claim.ts";
import { type Core, localNow, type Stage, soonest } from "./core.ts";
import { postNotice } from "./outbox.ts";
import { rewindPlans, syncPlans } from "./planner.ts";
import { missQueued } from "./records.ts";

type Missed = MissedJob & { job: StoredJob };

/** Turns due slots into runs. `aliveAt` says when the bot was last seen awake, if it ever was. */
export function createScheduler(core: Core, aliveAt: () => number | undefined): Stage {
  const { ledger } = core;
  let synced: Catalog | undefined;
  let lastStepAt: number | undefined;

  return (now) => {
    const catalog = core.catalog();
    if (catalog !== synced) syncPlans(core, now);
    synced = catalog;
    const starting = lastStepAt === undefined;
    if (now < Math.max(lastStepAt ?? Infinity, aliveAt() ?? 0)) rewindPlans(core, now);

    if (starting || (ledger.plans.nextDueAt() ?? Infinity) <= now) {
      ledger.write(() => {
        const stale = starting ? missStaleRuns(core, now) : [];
        const missed = ledger.plans.due(now).flatMap((plan) => claim(core, plan, now));
        tellMissed(core, [...stale, ...missed], Math.max(0, now - (aliveAt() ?? now)));
      });
    }
    lastStepAt = now;
    return soonest(ledger.plans.nextDueAt(), releaseDeferred(core, now));
  };
}

function claim(core: Core, plan: Plan, now: number): Missed[] {
  const job = core.catalog().jobs.get(plan.jobId);
  if (!job?.schedule) {
    core.ledger.plans.save({ ...plan, nextSlot: null });
    return [];
  }
  const missed = claimSlots(core, job, job.schedule, plan, now);
  return missed.map(({ count, last }) => ({ job, name: job.name, count, lastSlot: last }));
}

/** Runs that were still queued when the bot went away catch up by the same rule as slots. */
function missStaleRuns(core: Core, now: number): Missed[] {
  const { runs } = core.ledger;
  return [...runs.queued(true, -1), ...runs.queued(false, -1)].flatMap((run) => {
    const job = core.catalog().jobs.get(run.jobId);
    if (!job || run.input !== null || runsElsewhere(job)) return [];
    if (!tooLate(job.catchUpMs, now - run.lastSlot)) return [];
    missQueued(core, run, "away", now);
    return [{ job, name: run.name, count: run.slots, lastSlot: run.lastSlot }];
  });
}

/** One notice for each chat, naming the jobs that post there. */
function tellMissed(core: Core, missed: Missed[], awayMs: number): void {
  const byAddress = new Map<string, { channel: Channel; jobs: Map<string, MissedJob> }>();
  for (const { job, name, count, lastSlot } of missed) {
    for (const channel of channelsOf(core.catalog(), job)) {
      const { jobs } = byAddress.get(channel.address) ?? { jobs: new Map<string, MissedJob>() };
      jobs.set(job.id, { name: core.mask(name), count: count + (jobs.get(job.id)?.count ?? 0), lastSlot });
      byAddress.set(channel.address, { channel, jobs });
    }
  }
  for (const { channel, jobs } of byAddress.values()) {
    postNotice(core, missedNotice([...jobs.values()], awayMs, localNow(core)), [channel]);
  }
}

function releaseDeferred(core: Core, now: number): number | undefined {
  const { ledger } = core;
  let nextAt: number | undefined;
  for (const run of ledger.runs.deferred()) {
    const job = core.catalog().jobs.get(run.jobId);
    const until = job ? deferredUntil(core, job, now) : 0;
    if (until > now) nextAt = soonest(nextAt, until);
    else ledger.write(() => ledger.runs.release(run.id));
  }
  return nextAt;
}
