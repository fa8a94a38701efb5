import type { Catalog, Channel } from "../core/catalog.ts";
import { type Question, REMIND_EVERY_MS } from "../core/incident.ts";
import { isOutsideQuestion } from "../core/outside.ts";
import { inBatches, type Steps, stageOf } from "../core/steps.ts";
import { backlogNotice } from "../pages/messages/notices.ts";
import { DAY_MS, HOUR_MS } from "../time/units.ts";
import { type Core, type Stage, soonest } from "./core.ts";
import { followUpIncident } from "./incidents.ts";
import { postFor, postNotice, workingChannels } from "./outbox.ts";
import { expireQuestion } from "./outside.ts";
import { followUpWarning } from "./warnings.ts";

const BACKLOG_WARNING_BYTES = 100e6;
const BACKLOG_TOLD = "backlog-told";

/**
 * Follows up on open incidents, questions and warnings, and removes old records. It looks when the configuration has
 * changed, when something is due, and at least hourly, which is soon enough to learn of new things to follow up.
 */
export function createUpkeep(core: Core, onSweep: (now: number) => void): Stage {
  const { ledger } = core;
  let dueAt = 0;
  let sweptAt: number | undefined;
  let seenCatalog: Catalog | undefined;
  return stageOf(function* (now) {
    const catalog = core.catalog();
    if (catalog === seenCatalog && now < dueAt && dueAt <= now + HOUR_MS) return dueAt;
    dueAt = soonest(yield* followUpAll(core, now), now + HOUR_MS) ?? now;
    seenCatalog = catalog;
    // The first sweep waits an hour, because the start should be quick and the clock may not be set yet.
    sweptAt ??= now;
    if (Math.abs(now - sweptAt) >= HOUR_MS) {
      sweptAt = now;
      while (!ledger.write(() => ledger.history.sweep(now))) yield;
      onSweep(now);
    }
    return dueAt;
  });
}

/** Returns when to look again. Each record is read only in its own step, since it may have changed by then. */
function* followUpAll(core: Core, now: number): Steps<number | undefined> {
  const { incidents, questions, warnings } = core.ledger;
  const followUps = [
    ...incidents.openKeys().map(({ jobId, subject }) => () => {
      const incident = incidents.openOf(jobId, subject);
      return incident && followUpIncident(core, incident, now);
    }),
    ...questions.all().map(({ jobId }) => () => {
      const question = questions.of(jobId);
      return question && followUpQuestion(core, question, now);
    }),
    ...warnings.jobsWithOpen("run").map((jobId) => () => {
      const warning = warnings.of(jobId, "run");
      return warning?.active && !warning.acknowledgedBy ? followUpWarning(core, warning, now) : undefined;
    }),
  ];
  let nextAt: number | undefined;
  yield* inBatches(followUps, (batch) => {
    nextAt = soonest(nextAt, ...core.ledger.write(() => batch.map((followUp) => followUp())));
  });
  return nextAt;
}

/** Asks again each day, and asks at once in the channels that the job has gained. Returns when to look again. */
function followUpQuestion(core: Core, question: Question, now: number): number | undefined {
  const { questions, deliveries } = core.ledger;
  if (isOutsideQuestion(question.jobId)) return expireQuestion(core, question.runId);
  const job = core.catalog().jobs.get(question.jobId);
  if (!job) return undefined;
  const { runId } = question;
  const remindAt = question.toldAt + REMIND_EVERY_MS;
  const isReminding = remindAt <= now;
  if (isReminding) questions.save({ ...question, toldAt: now });
  const earlier = isReminding ? deliveries.unsettled({ runId }) : deliveries.ofRun(runId);
  const needsAsking = (channel: Channel) => !earlier.some(({ address }) => address === channel.address);
  postFor(core, job, { kind: "question", runId, createdAt: now }, needsAsking);
  return isReminding ? undefined : remindAt;
}

/** Warns, once a day, as soon as the undelivered results pass 100 MB. */
export function createBacklogWatch(core: Core): Stage {
  const { ledger } = core;
  // Measuring a long backlog at every pass would be slow. So each pass adds only the new deliveries to an upper
  // bound, and the whole is measured when that bound passes the limit.
  let atMost = { bytes: 0, lastId: 0 };
  return (now) => {
    const added = ledger.queue.backlog(atMost.lastId);
    atMost = { ...added, bytes: atMost.bytes + added.bytes };
    if (atMost.bytes <= BACKLOG_WARNING_BYTES || ledger.keys.get(BACKLOG_TOLD, now)) return undefined;
    atMost = ledger.queue.backlog();
    if (atMost.bytes <= BACKLOG_WARNING_BYTES) return undefined;
    const notice = backlogNotice(atMost.bytes);
    const working = workingChannels(core);
    ledger.write(() => {
      ledger.keys.set(BACKLOG_TOLD, "yes", now + DAY_MS);
      postNotice(core, notice, working.length > 0 ? working : undefined);
    });
    core.log("warn", notice.title);
    return undefined;
  };
}
