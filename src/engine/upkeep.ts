import { afterSuccess, type Incident, type Question, REMIND_EVERY_MS, UNSTABLE_WINDOW_MS } from "../core/incident.ts";
import { backlogNotice } from "../pages/messages/notices.ts";
import { DAY_MS, HOUR_MS } from "../time/units.ts";
import { type Core, type Stage, soonest } from "./core.ts";
import { apply } from "./incidents.ts";
import { postFor, postNotice, workingChannels } from "./outbox.ts";

const BACKLOG_WARNING_BYTES = 100e6;
const BACKLOG_TOLD = "backlog-told";

/**
 * Daily reminders, the end of instability, and sweeping. Nothing here falls due less than an hour after
 * its cause, so an hourly look finds each in time.
 */
export function createUpkeep(core: Core, onSweep: (now: number) => void): Stage {
  const { ledger } = core;
  let dueAt = 0;
  let sweptAt: number | undefined;
  return (now) => {
    if (now < dueAt && dueAt <= now + HOUR_MS) return dueAt;
    dueAt = ledger.write(() => {
      const incidents = ledger.incidents.allOpen().map((incident) => tendIncident(core, incident, now));
      const questions = ledger.questions.all().map((question) => tendQuestion(core, question, now));
      return soonest(...incidents, ...questions, now + HOUR_MS) ?? now;
    });
    // Not at the start, which should be quick, and whose clock may not be set yet.
    sweptAt ??= now;
    if (Math.abs(now - sweptAt) >= HOUR_MS) {
      sweptAt = now;
      ledger.write(() => sweep(core, now));
      onSweep(now);
    }
    return dueAt;
  };
}

function tendIncident(core: Core, incident: Incident, now: number): number | undefined {
  const job = core.catalog().jobs.get(incident.jobId);
  if (!job || incident.toldAt === null) return undefined;
  const about = { incidentId: incident.id, createdAt: now };
  const stableAt = incident.unstable ? incident.failure.at + UNSTABLE_WINDOW_MS : undefined;
  if (incident.passing && stableAt !== undefined && stableAt <= now) {
    apply(core, afterSuccess(incident, now));
    postFor(core, job, { ...about, kind: "recovery" });
    return undefined;
  }
  const remindAt = incident.acknowledgedBy === null ? incident.toldAt + REMIND_EVERY_MS : undefined;
  if (remindAt !== undefined && remindAt <= now) {
    core.ledger.incidents.save({ ...incident, toldAt: now });
    postFor(core, job, { ...about, kind: "alert" }, ({ address }) => !core.ledger.queue.hasAlert(incident.id, address));
  }
  return soonest(...[stableAt, remindAt].filter((at) => at !== undefined && at > now));
}

function tendQuestion(core: Core, question: Question, now: number): number | undefined {
  const job = core.catalog().jobs.get(question.jobId);
  const remindAt = question.toldAt + REMIND_EVERY_MS;
  if (!job || remindAt > now) return job && remindAt;
  const { runId } = question;
  core.ledger.questions.save({ ...question, toldAt: now });
  const notWaiting = ({ address }: { address: string }) =>
    core.ledger.deliveries.unsettled({ runId, address }).length === 0;
  postFor(core, job, { kind: "question", runId, createdAt: now }, notWaiting);
  return undefined;
}

function sweep(core: Core, now: number): void {
  const { ledger } = core;
  ledger.history.sweep(now);
  const bytes = ledger.queue.backlogBytes();
  if (bytes <= BACKLOG_WARNING_BYTES || ledger.keys.get(BACKLOG_TOLD, now)) return;
  ledger.keys.set(BACKLOG_TOLD, "yes", now + DAY_MS);
  postNotice(core, backlogNotice(bytes), workingChannels(core));
}
