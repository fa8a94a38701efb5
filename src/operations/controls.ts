import { channelAt } from "../core/catalog.ts";
import { UserError } from "../core/errors.ts";
import type { Job } from "../core/job.ts";
import * as engine from "../engine/actions.ts";
import { isReminder } from "../kinds/kinds.ts";
import { describeNext, stateOf } from "../pages/jobs.ts";
import { phrase } from "../pages/line.ts";
import { timeOf, timeSpan } from "../pages/outcome.ts";
import { isoOrNull } from "../pages/receipts.ts";
import { findJob, type Snapshot } from "../pages/snapshot.ts";
import { oneLine, plural } from "../text/text.ts";
import { did, type Request, snapshotFor, told } from "./request.ts";
import { lengthOf } from "./when.ts";

/** The job with this id or, for "all", every job that fits. A job that is itself called "all" comes first. */
function choose(snapshot: Snapshot, typed: string, fits: (job: Job) => unknown, otherwise: string) {
  const every = [...snapshot.catalog.jobs.values()];
  const isAll = typed.toLowerCase() === "all" && !every.some(({ id }) => id.toLowerCase() === "all");
  const jobs = isAll ? every.filter(fits) : [findJob(snapshot, typed)];
  const [first] = jobs;
  if (!first) throw new UserError(otherwise, { code: "conflict" });
  const only = jobs.length === 1 ? first : undefined;
  return { jobs, ids: jobs.map(({ id }) => id), only, name: only?.name ?? plural(jobs.length, "job") };
}

const pausedUntil = ({ ledger }: Snapshot, job: Job) => ledger.plan(job.id)?.pausedUntil ?? 0;

export function pause({ core, snapshot }: Request, input: { job: string; duration?: string }) {
  // "Until monday" ends when Monday begins, so that Monday's runs happen.
  const lengthMs = lengthOf(input.duration, snapshot, "0:00");
  const until = lengthMs === undefined ? undefined : snapshot.now + lengthMs;
  // Pausing all must not swallow a reminder, or cut short a longer pause.
  const fits = (job: Job) => job.schedule && !isReminder(job) && pausedUntil(snapshot, job) <= (until ?? Infinity);
  const { jobs, ids, name } = choose(snapshot, input.job, fits, "There is no job to pause.");
  for (const job of jobs) engine.pause(core, job, until && until - core.clock.now());
  const end = until ? timeSpan(until, snapshot) : "you resume it";
  return did({ jobs: ids, until: isoOrNull(until) }, `⏸ Paused ${name}`, phrase`Until ${end}.`);
}

export function resume({ core, snapshot }: Request, input: { job: string }) {
  const isPaused = (job: Job) => pausedUntil(snapshot, job) > snapshot.now;
  const { jobs, ids, only, name } = choose(snapshot, input.job, isPaused, "No job is paused.");
  for (const job of jobs) engine.resume(core, job);
  return did({ jobs: ids }, `▶️ Resumed ${name}`, only && describeNext(snapshot, only, stateOf(snapshot, only)));
}

export function ack({ core, snapshot, by, incoming }: Request, input: { job: string; incident?: string }) {
  const { ledger } = snapshot;
  const untilRecovery = "No more reminders. You will hear when it recovers, or fails in another way.";
  if (input.incident !== undefined) {
    const { jobId, subject, name } = findIncident(snapshot, findJob(snapshot, input.job), input.incident);
    engine.acknowledge(core, jobId, by, subject);
    return did({ jobs: [jobId] }, `✓ Acknowledged ${name}`, untilRecovery);
  }
  const warned = ledger.needs().filter(({ kind }) => kind !== "question" && kind !== "incident");
  const isWarned = (id: string) => warned.some(({ jobId }) => jobId === id);
  const isWaiting = ({ id }: Job) => isWarned(id) || ledger.incidentsOf(id, -1).some((one) => !one.acknowledgedBy);
  const { ids, name } = choose(snapshot, input.job, isWaiting, "No alert or warning is waiting to be acknowledged.");
  for (const id of ids) {
    // The button under the job's own alert or warning must not silence its named incidents.
    const isOwnButton = incoming?.pressedOn !== undefined && (isWarned(id) || ledger.incident(id));
    engine.acknowledge(core, id, by, isOwnButton ? "" : undefined);
  }
  const next = ids.some((id) => ledger.incidentsOf(id, 1)[0])
    ? untilRecovery
    : "You will hear of a warning that is new.";
  return did({ jobs: ids }, `✓ Acknowledged ${name}`, next);
}

/** Finds an open incident by its name, or as "#7" by its number, which is what fits in a button. */
function findIncident({ ledger }: Snapshot, job: Job, typed: string) {
  const open = ledger.incidentsOf(job.id, -1).filter(({ subject }) => subject);
  const found =
    open.find(({ id }) => `#${id}` === typed) ??
    open.find(({ subject }) => subject === typed) ??
    open.find(({ subject }) => subject.toLowerCase() === typed.toLowerCase());
  if (found) return found;
  const names = open.slice(0, 5).map(({ subject }) => oneLine(subject, 60));
  const fix = names.length > 0 ? `Its newest are: ${names.join(", ")}.` : undefined;
  throw new UserError(`${job.id} has no open incident "${oneLine(typed, 60)}".`, { code: "not-found", fix });
}

export function remove({ config, snapshot }: Request, input: { job: string }) {
  const { id, name, origin } = findJob(snapshot, input.job);
  if (origin !== "chat") {
    const problem = `${id} comes from ${origin === "file" ? "jobs.yaml" : "the program"}, so you cannot remove it here.`;
    throw new UserError(problem, { code: "conflict", fix: `To stop it, send /pause ${id}` });
  }
  config.chat.removeJobs([id]);
  return did({ job: id }, `🗑 Removed ${name}`);
}

export function timezone(request: Request, { zone }: { zone?: string }) {
  if (zone) request.config.chat.setTimezone(zone);
  const snapshot = snapshotFor(request);
  return did(
    { timezone: snapshot.timezone },
    `🕐 It is ${timeOf(snapshot.now, snapshot)} in ${snapshot.timezone}`,
    zone
      ? "Pages, quiet hours and new reminders now use this zone. So do jobs for which jobs.yaml names none."
      : ["To change that: ", { code: "/timezone Europe/Berlin" }],
  );
}

export function here({ core, config, incoming }: Request, { name }: { name: string }) {
  if (!incoming) throw new UserError("Send this in the chat that you want to name.");
  const { address } = channelAt(incoming.platform, incoming.target);
  const before = core.catalog().channels.find((channel) => channel.name === name);
  config.chat.nameChannel(name, address);
  return told(
    `📍 This chat is now the channel ${name}`,
    ["A job posts here with ", { code: `to: ${name}` }],
    before && before.address !== address && "The chat that had this name no longer gets its results.",
  );
}
