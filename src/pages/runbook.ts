import { channelsOf } from "../core/catalog.ts";
import type { Job } from "../core/job.ts";
import type { Block, Page } from "../core/page.ts";
import type { Run } from "../core/run.ts";
import { describePermissions, describeTask } from "../kinds/kinds.ts";
import { plural } from "../text/text.ts";
import { describeSchedule } from "../time/describe.ts";
import { formatRelative } from "../time/format.ts";
import { healthOf } from "./delivery-status.ts";
import { cut, dotted, framed, maskAll } from "./frame.ts";
import { describeNext, type JobState, jobRow, stateOf } from "./jobs.ts";
import { iconOf, iconOfIncident, timeOf } from "./outcome.ts";
import { inRows, runButton } from "./paging.ts";
import { isoOrNull, receiptsOf } from "./receipts.ts";
import { type Recovery, recoveryOf } from "./recovery.ts";
import { runLines } from "./runs.ts";
import { channelName, type Snapshot } from "./snapshot.ts";

const STRIP_LENGTH = 30;
/** As many icons as a narrow phone shows on a line. */
const STRIP_WIDTH = 10;
const LISTED_RUNS = 5;
const LISTED_INCIDENTS = 5;

export function runbookPage(snapshot: Snapshot, job: Job): Page {
  return framed(snapshot, (view) => {
    const state = stateOf(view, job);
    const runs = view.ledger.runsOf(job.id, STRIP_LENGTH);
    const listed = runs.slice(0, LISTED_RUNS).map(({ id }) => id);
    const { heading, code } = describeTask(job);
    return {
      title: `📖 ${cut(view, job.name, 80)}`,
      blocks: [
        ...factsOf(view, job, state),
        { heading },
        ...code.map((text) => ({ code: text })),
        { heading: ["It has not run yet", "Last run"][runs.length] ?? `Last ${runs.length} runs` },
        ...(runs.length > 1 ? stripOf(runs) : []),
        ...listed.flatMap((id) => runLines(view, id)),
        ...namedIncidentLines(view, job),
        { heading: "Recovery" },
        ...recoveryLines(job, recoveryOf(view, job, state.last)),
        ...(job.recovery ? [{ label: "Your note", value: job.recovery.trim() }] : []),
        { gap: true },
        { note: "Reading this page never retries or changes the job." },
      ],
      buttons: inRows(listed.map(runButton), LISTED_RUNS),
    };
  });
}

/** The runbook as JSON. */
export function runbookData(snapshot: Snapshot, job: Job) {
  const unreadable = new Set<string>();
  const view = { ...snapshot, ledger: snapshot.ledger.reporting((record) => unreadable.add(record)) };
  const outcomes = view.ledger.runsOf(job.id, STRIP_LENGTH).map(({ status }) => status);
  const data = {
    ...jobRow(view, job),
    description: job.description ?? null,
    channels: channelsOf(view.catalog, job).map((channel) => ({
      name: channelName(view, channel),
      health: healthOf(view, channel),
    })),
    permissions: describePermissions(job),
    does: describeTask(job).code,
    outcomes,
    runs: receiptsOf(view, job.id, LISTED_RUNS),
    incidents: view.ledger.incidentsOf(job.id, -1).map(({ subject, openedAt, failureStreak, acknowledgedBy }) => ({
      name: subject || null,
      since: isoOrNull(openedAt),
      failures: failureStreak,
      acknowledgedBy,
    })),
    recovery: recoveryOf(view, job, stateOf(view, job).last) ?? null,
    recoveryNote: job.recovery ?? null,
  };
  return maskAll({ ...data, unreadable: [...unreadable] }, snapshot.mask);
}

function factsOf(snapshot: Snapshot, job: Job, state: JobState): Block[] {
  const { nextAt, isAsking } = state;
  const isComing = nextAt !== undefined && nextAt >= snapshot.now && !isAsking;
  const next = isComing
    ? `${timeOf(nextAt, snapshot)} (${formatRelative(nextAt, snapshot.now)})`
    : describeNext(snapshot, job, state);
  const traits = dotted(job.heartbeat && "heartbeat", job.urgent && "urgent", job.origin === "chat" && "made in chat");
  const budget = Object.entries(job.budget).map(([unit, most]) => plural(most, unit.slice(0, -1)));
  return [
    ...(job.name !== job.id || traits ? [{ line: [{ code: job.id }, traits && ` · ${traits}`] }] : []),
    ...(job.description ? [{ line: job.description.trim() }] : []),
    { label: "Schedule", value: scheduleInWords(job) },
    { label: "Next", value: job.timezone === snapshot.timezone || !isComing ? next : `${next}, ${snapshot.timezone}` },
    ...channelsOf(snapshot.catalog, job).map((channel) => ({
      label: "Channel",
      value: dotted(channelName(snapshot, channel), healthOf(snapshot, channel)),
    })),
    ...(job.worker ? [{ label: "Worker", value: job.worker }] : []),
    ...(budget.length > 0 ? [{ label: "Budget", value: `${budget.join(", ")} a day` }] : []),
    { label: "Permissions", value: describePermissions(job) },
  ];
}

/** The schedule in words. It always names the time zone, which also decides when a budget's day begins. */
export function scheduleInWords({ schedule, timezone }: Pick<Job, "schedule" | "timezone">): string {
  const words = describeSchedule(schedule);
  return schedule && !words.includes(timezone) ? `${words} (${timezone})` : words;
}

/** An icon for each run, oldest first, so that they read like a timeline. */
function stripOf(runs: Run[]): Block[] {
  const icons = runs.map(iconOf).reverse();
  const rows = Array.from({ length: Math.ceil(icons.length / STRIP_WIDTH) }, (_, row) =>
    icons.slice(row * STRIP_WIDTH, (row + 1) * STRIP_WIDTH).join(""),
  );
  return rows.map((icons, row) => ({ line: row === rows.length - 1 ? `${icons} ← now` : icons }));
}

function namedIncidentLines(snapshot: Snapshot, job: Job): Block[] {
  const named = snapshot.ledger.incidentsOf(job.id, LISTED_INCIDENTS + 2).filter(({ subject }) => subject);
  if (named.length === 0) return [];
  const lines = named.slice(0, LISTED_INCIDENTS).map((one) => ({
    line: dotted(
      `${iconOfIncident(one)} ${cut(snapshot, one.subject, 60)}`,
      `since ${timeOf(one.openedAt, snapshot)}`,
      one.acknowledgedBy && "acknowledged",
    ),
  }));
  return [
    { heading: "Open incidents" },
    ...lines,
    ...(named.length > lines.length ? [{ note: "More in /pending" }] : []),
  ];
}

function recoveryLines({ id }: Job, recovery: Recovery | undefined): Block[] {
  if (!recovery) return [{ line: "Nothing to recover from." }];
  return [
    { line: recovery.advice },
    ...(recovery.outcome === "needs-input" ? [{ line: { code: `/answer ${id} …` } }] : []),
    { line: { bold: `Evidence from #${recovery.runId}` } },
    { list: recovery.evidence },
    { line: [{ bold: "Safe to run again?" }, ` ${recovery.safeToRunAgain.words}`] },
  ];
}
