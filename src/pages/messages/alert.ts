import { type Incident, REMIND_EVERY_MS } from "../../core/incident.ts";
import type { Block, Button, Line, Page } from "../../core/page.ts";
import { oneLine, plural } from "../../text/text.ts";
import { endingOf, headline, ICONS, type LocalNow, timeOf, windowOf } from "../outcome.ts";
import { excerptBlocks, isShortened } from "./excerpts.ts";
import { notes } from "./result.ts";

const MAX_GROUPED = 15;

function titleOf({ name, failure, closedAt, passing, unstable, toldAt, alertedAt, failureStreak }: Incident): string {
  if (closedAt !== null && passing) return `☑️ ${name} failed, and has recovered`;
  if (unstable) return `🔁 ${name} is unstable`;
  const reminded = (toldAt ?? 0) - (alertedAt ?? 0) >= REMIND_EVERY_MS && failureStreak > 1;
  return reminded ? `${ICONS[failure.status]} ${name} is still failing` : headline(failure);
}

function buttonsOf({ jobId, failure, closedAt, acknowledgedBy }: Incident): Button[] {
  const runbook = { label: "Runbook", command: `runbook ${jobId}` };
  if (closedAt !== null) return [runbook];
  const again = failure.trigger === "report" || failure.evidence.overdue ? [] : [`again ${jobId} ${failure.id}`];
  return [
    runbook,
    ...again.map((command) => ({ label: "Run again", command })),
    ...(acknowledgedBy === null ? [{ label: "Acknowledge", command: `ack ${jobId}` }] : []),
  ];
}

export function alertMessage(incident: Incident, moment: LocalNow): Page {
  const { failure, failureStreak, openedAt, closedAt, acknowledgedBy, ranAgainBy } = incident;
  const blocks: Block[] = [
    ...(failure.evidence.reason ? [{ line: failure.evidence.reason }] : []),
    { line: [timeOf(failure.at, moment), ...endingOf(failure)].join(" · ") },
    ...(failure.title ? [{ line: failure.title }] : []),
    ...excerptBlocks(failure),
    ...(failureStreak > 1 ? [{ line: `${plural(failureStreak, "failure")} since ${timeOf(openedAt, moment)}` }] : []),
    ...notes(
      windowOf(failure, moment),
      isShortened(failure) && `More in /result ${failure.id}`,
      incident.unstable && closedAt === null && unstableNote(incident),
      closedAt !== null && `${incident.passing ? "Recovered" : "The job was removed"} ${timeOf(closedAt, moment)}`,
      ranAgainBy && `Run again by ${ranAgainBy}`,
      acknowledgedBy && `Acknowledged by ${acknowledgedBy}`,
    ),
  ];
  return { title: titleOf(incident), blocks, buttons: [buttonsOf(incident)] };
}

function unstableNote({ passing }: Incident): string {
  return `It fails and recovers in turn${passing ? ", and its last run passed" : ""}. No more alerts until an hour passes without a failure.`;
}

function groupLine(
  { name, failure, failureStreak, closedAt, passing, acknowledgedBy }: Incident,
  withCause: boolean,
): Line {
  const state = [failureStreak > 1 ? ` ×${failureStreak}` : "", acknowledgedBy ? " (acknowledged)" : ""].join("");
  if (closedAt !== null) return `☑️ ${oneLine(name, 30)} ${passing ? "recovered" : "was removed"}`;
  const cause = oneLine(failure.text.slice(failure.text.lastIndexOf("\n") + 1), 45) || failure.status;
  return [`${ICONS[failure.status]} `, { bold: oneLine(name, 30) }, state, withCause ? `: ${cause}` : ""];
}

function listOf<One extends Incident>(incidents: One[], line: (incident: One) => Line): Block[] {
  const more = incidents.length - MAX_GROUPED;
  return [
    ...incidents.slice(0, MAX_GROUPED).map((one) => ({ line: line(one) })),
    ...notes(more > 0 && `and ${more} more`),
  ];
}

/** Counts jobs and not incidents, because one job can have several alerts waiting after a channel's outage. */
const countJobs = (incidents: Incident[]) => plural(new Set(incidents.map(({ jobId }) => jobId)).size, "job");

export function groupedAlertMessage(incidents: Incident[], moment: LocalNow, withCauses = true): Page {
  const failing = incidents.filter(({ closedAt }) => closedAt === null);
  const count = countJobs(incidents);
  const since = Math.min(...incidents.map(({ openedAt }) => openedAt));
  return {
    title:
      failing.length > 0
        ? `${ICONS.error} ${count} failed`
        : `☑️ ${count} failed, and ${count === "1 job" ? "has" : "have"} recovered`,
    blocks: [
      ...listOf([...failing, ...incidents.filter(({ closedAt }) => closedAt !== null)], (one) =>
        groupLine(one, withCauses),
      ),
      { note: `Since ${timeOf(since, moment)}` },
    ],
    buttons: [[{ label: "Pending", command: "pending" }]],
  };
}

export function groupedRecoveryMessage(incidents: (Incident & { overtaken?: boolean })[], moment: LocalNow): Page {
  return {
    title: `${ICONS.ok} ${countJobs(incidents)} recovered`,
    blocks: listOf(
      incidents,
      ({ name, closedAt, overtaken }) =>
        `${oneLine(name, 30)} · ${timeOf(closedAt ?? moment.now, moment)}${overtaken ? ", before the alert" : ""}`,
    ),
  };
}
