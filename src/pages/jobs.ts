import { channelsOf } from "../core/catalog.ts";
import type { Job } from "../core/job.ts";
import type { Block, Page } from "../core/page.ts";
import { firstSlot, keyOf, type Plan } from "../core/plan.ts";
import type { Run } from "../core/run.ts";
import { runsElsewhere } from "../kinds/kinds.ts";
import { plural } from "../text/text.ts";
import { describeSchedule } from "../time/describe.ts";
import { FOREVER } from "../time/units.ts";
import { cut, dotted, framed } from "./frame.ts";
import { notes } from "./messages/result.ts";
import { iconOf, iconOfIncident, timeOf } from "./outcome.ts";
import { jobButton, type PageNumber, pagingOf, sliced } from "./paging.ts";
import { isoOrNull } from "./receipts.ts";
import { channelName, type Snapshot } from "./snapshot.ts";

const JOBS_PER_PAGE = 9;
/** Enough records to find the last finished run behind an active one and the slots that were missed meanwhile. */
const NEWEST_RECORDS = 3;

/** Where a job stands now. */
export interface JobState {
  /** The record that ended last, which need not be the newest. */
  last?: Run;
  active?: Run;
  pausedUntil?: number;
  nextAt?: number;
  isAsking: boolean;
}

export function stateOf(snapshot: Snapshot, job: Job): JobState {
  const { ledger, now } = snapshot;
  const newest = ledger.runsOf(job.id, NEWEST_RECORDS);
  const plan = ledger.plan(job.id);
  const pausedUntil = plan && plan.pausedUntil > now ? plan.pausedUntil : undefined;
  return {
    last: newest.filter((run) => run.finishedAt !== null).sort((a, b) => (b.finishedAt ?? 0) - (a.finishedAt ?? 0))[0],
    active: newest.find((run) => run.finishedAt === null),
    pausedUntil,
    nextAt: pausedUntil ? undefined : (nextSlotOf(job, plan, now) ?? undefined),
    isAsking: ledger.questionRunId(job.id) !== undefined,
  };
}

/** The stored slot, unless the schedule was edited while no bot was there to plan it. */
function nextSlotOf(job: Job, plan: Plan | undefined, now: number): number | null {
  const { schedule } = job;
  if (!schedule || !job.enabled || schedule.kind === "reboot") return null;
  return plan?.scheduleKey === keyOf(schedule) ? plan.nextSlot : firstSlot(job, now);
}

/** "Tue 03:00", "paused", "done". */
export function describeNext(snapshot: Snapshot, job: Job, { pausedUntil, nextAt, isAsking, last }: JobState): string {
  if (pausedUntil) return pausedUntil === FOREVER ? "paused" : `paused until ${timeOf(pausedUntil, snapshot)}`;
  if (isAsking) return "waits for your answer";
  if (!job.enabled) return "disabled";
  if (nextAt !== undefined) return `${nextAt < snapshot.now ? "due since" : "next"} ${timeOf(nextAt, snapshot)}`;
  if (job.schedule?.kind === "reboot") return "at the next boot";
  if (job.schedule) return last ? "done" : "its time has passed";
  return runsElsewhere(job) ? "when it reports" : "when asked";
}

type JobRow = ReturnType<typeof jobRow>;

/** A job as JSON. Times are UTC ISO strings. */
export function jobRow(snapshot: Snapshot, job: Job) {
  const { last, active, pausedUntil, nextAt } = stateOf(snapshot, job);
  return {
    id: job.id,
    name: snapshot.mask(job.name),
    kind: job.written.kind,
    origin: job.origin,
    schedule: describeSchedule(job.schedule),
    timezone: job.timezone,
    channels: channelsOf(snapshot.catalog, job).map((channel) => channelName(snapshot, channel)),
    enabled: job.enabled,
    paused: pausedUntil !== undefined,
    pausedUntil: isoOrNull(pausedUntil === FOREVER ? null : pausedUntil),
    running: active?.status === "running",
    nextRunAt: isoOrNull(nextAt),
    lastRun: last
      ? {
          runId: last.id,
          status: last.status,
          at: isoOrNull(last.finishedAt),
          ...(last.evidence.stillFailing && { stillFailing: snapshot.mask(last.evidence.stillFailing) }),
          ...(last.evidence.warning && { warning: snapshot.mask(last.evidence.warning) }),
        }
      : null,
  };
}

export function jobRows(snapshot: Snapshot): JobRow[] {
  return [...snapshot.catalog.jobs.values()].map((job) => jobRow(snapshot, job));
}

export function jobsPage(snapshot: Snapshot, pageNumber: PageNumber = 1): Page {
  return framed(snapshot, (view) => {
    const jobs = [...view.catalog.jobs.values()];
    const paging = pagingOf(jobs.length, JOBS_PER_PAGE, pageNumber, "jobs");
    const shown = sliced(jobs, paging);
    const hint: Block = { line: ["Add one to jobs.yaml, or try ", { code: "/remind in 20m tea" }] };
    return {
      title: jobs.length > 0 ? `🗂 ${plural(jobs.length, "job")}` : "🗂 No jobs yet",
      blocks:
        jobs.length === 0
          ? [hint]
          : [
              ...shown.flatMap((job) => jobLines(view, job)),
              { gap: true },
              ...notes(dotted(paging.position, view.timezone)),
            ],
      buttons: paging.buttons(
        shown.map(({ id }) => jobButton(id)),
        3,
      ),
    };
  });
}

function jobLines(snapshot: Snapshot, job: Job): Block[] {
  const state = stateOf(snapshot, job);
  const { last, active } = state;
  const latest = active ?? last;
  const name = job.name === job.id ? "" : ` · ${cut(snapshot, job.name, 28)}`;
  const word = last?.evidence.warning
    ? "warning"
    : last?.status === "ok" && last.evidence.relayed
      ? "message"
      : last?.status;
  const outcome = last ? `${word} ${timeOf(last.finishedAt ?? last.slot, snapshot)}` : "not run yet";
  const [open] = latest?.status === "ok" ? snapshot.ledger.incidentsOf(job.id, 1) : [];
  const troubled = iconOfIncident(open);
  return [
    { line: [`${troubled ?? (latest ? iconOf(latest) : "▫️")} `, { bold: job.id }, name] },
    {
      note: dotted(troubled ? "an incident is open" : (active?.status ?? outcome), describeNext(snapshot, job, state)),
    },
  ];
}
