import { type Incident, REMIND_EVERY_MS } from "../../core/incident.ts";
import type { Block, Button, Line, Page } from "../../core/page.ts";
import { causeLine } from "../../text/summary.ts";
import { oneLine, plural } from "../../text/text.ts";
import { dottedLine, phrase } from "../line.ts";
import { endingOf, headline, ICONS, type LocalNow, timeSpan, windowOf } from "../outcome.ts";
import { excerptBlocks, isShortened } from "./excerpts.ts";
import { notes, notRunLines } from "./result.ts";

const MAX_GROUPED = 15;

function titleOf({ name, failure, closedAt, passing, unstable, toldAt, alertedAt, failureStreak }: Incident): string {
  if (closedAt !== null && passing) return `☑️ ${name} failed, and has recovered`;
  if (unstable) return `🔁 ${name} is unstable`;
  const reminded = (toldAt ?? 0) - (alertedAt ?? 0) >= REMIND_EVERY_MS && failureStreak > 1;
  return reminded ? `${ICONS[failure.status]} ${name} is still failing` : headline(failure);
}

/** A subject can be too long for a button, so the command gives the incident's number. */
export const ackCommand = ({ id, jobId, subject }: Incident) => (subject ? `ack ${jobId} #${id}` : `ack ${jobId}`);

function buttonsOf(incident: Incident): Button[] {
  const { jobId, failure, closedAt, acknowledgedBy } = incident;
  const runbook = { label: "Runbook", command: `runbook ${jobId}` };
  if (closedAt !== null) return [runbook];
  const again = failure.trigger === "report" || failure.evidence.overdue ? [] : [`again ${jobId} ${failure.id}`];
  return [
    runbook,
    ...again.map((command) => ({ label: "Run again", command, style: "primary" as const })),
    ...(acknowledgedBy === null ? [{ label: "Acknowledge", command: ackCommand(incident) }] : []),
  ];
}

export function alertMessage(incident: Incident, moment: LocalNow): Page {
  const { failure, failureStreak, openedAt, closedAt, acknowledgedBy, ranAgainBy } = incident;
  const blocks: Block[] = [
    ...(failure.evidence.reason ? [{ line: failure.evidence.reason }] : []),
    { line: dottedLine(timeSpan(failure.at, moment), ...endingOf(failure)) },
    ...(failure.title ? [{ line: failure.title }] : []),
    ...excerptBlocks(failure),
    ...notRunLines(failure),
    ...(failureStreak > 1
      ? [{ line: phrase`${plural(failureStreak, "failure")} since ${timeSpan(openedAt, moment)}` }]
      : []),
    ...notes(
      windowOf(failure, moment),
      isShortened(failure) && `More in /result ${failure.id}`,
      incident.unstable && closedAt === null && unstableNote(incident),
      closedAt !== null &&
        phrase`${incident.passing ? "Recovered" : "The job was removed"} ${timeSpan(closedAt, moment)}`,
      ranAgainBy && `Run again by ${ranAgainBy}`,
      acknowledgedBy && `Acknowledged by ${acknowledgedBy}`,
    ),
  ];
  const tone = closedAt !== null ? "neutral" : incident.unstable ? "warning" : "failure";
  return { title: titleOf(incident), tone, blocks, buttons: [buttonsOf(incident)] };
}

function unstableNote({ passing }: Incident): string {
  return `It fails and recovers in turn${passing ? ", and its last run passed" : ""}. No more alerts until an hour passes without a failure.`;
}

const shortName = ({ name, subject }: Incident) => oneLine(name, subject ? 60 : 30);

function groupLine(incident: Incident, withCause: boolean): Line {
  const { failure, failureStreak, closedAt, passing, acknowledgedBy } = incident;
  const state = [failureStreak > 1 ? ` ×${failureStreak}` : "", acknowledgedBy ? " (acknowledged)" : ""].join("");
  if (closedAt !== null) return `☑️ ${shortName(incident)} ${passing ? "recovered" : "was removed"}`;
  const cause = oneLine(failure.evidence.reason ?? causeLine(failure.text), 45) || failure.status;
  const notRun = failure.evidence.notRun ? ` (not run: ${oneLine(failure.evidence.notRun, 60)})` : "";
  return [`${ICONS[failure.status]} `, { bold: shortName(incident) }, state, withCause ? `: ${cause}${notRun}` : ""];
}

function listOf<One extends Incident>(incidents: One[], line: (incident: One) => Line): Block[] {
  const more = incidents.length - MAX_GROUPED;
  return [
    ...incidents.slice(0, MAX_GROUPED).map((one) => ({ line: line(one) })),
    ...notes(more > 0 && `and ${more} more`),
  ];
}

/** Counts each job and subject once, because one can have several alerts waiting after a channel's outage. */
function countOf(incidents: Incident[]): string {
  const distinct = new Set(incidents.map(({ jobId, subject }) => `${jobId} ${subject}`));
  return plural(distinct.size, incidents.some(({ subject }) => subject) ? "item" : "job");
}

export function groupedAlertMessage(incidents: Incident[], moment: LocalNow, withCauses = true): Page {
  const failing = incidents.filter(({ closedAt }) => closedAt === null);
  const count = countOf(incidents);
  const since = Math.min(...incidents.map(({ openedAt }) => openedAt));
  return {
    title:
      failing.length > 0
        ? `${ICONS.error} ${count} failed`
        : `☑️ ${count} failed, and ${count.startsWith("1 ") ? "has" : "have"} recovered`,
    tone: failing.length > 0 ? "failure" : "neutral",
    blocks: [
      ...listOf([...failing, ...incidents.filter(({ closedAt }) => closedAt !== null)], (one) =>
        groupLine(one, withCauses),
      ),
      { note: phrase`Since ${timeSpan(since, moment)}` },
    ],
    buttons: [[{ label: "Pending", command: "pending" }]],
  };
}

export function groupedRecoveryMessage(incidents: (Incident & { overtaken?: boolean })[], moment: LocalNow): Page {
  return {
    title: `${ICONS.ok} ${countOf(incidents)} recovered`,
    tone: "success",
    blocks: listOf(
      incidents,
      (one) =>
        phrase`${shortName(one)} · ${timeSpan(one.closedAt ?? moment.now, moment)}${one.overtaken ? ", before the alert" : ""}`,
    ),
  };
}
