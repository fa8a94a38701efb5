import type { Incident } from "../../core/incident.ts";
import type { StoredJob } from "../../core/job.ts";
import type { Block, Page } from "../../core/page.ts";
import type { Run } from "../../core/run.ts";
import { plural } from "../../text/text.ts";
import { formatDuration } from "../../time/duration.ts";
import { formatRelative } from "../../time/format.ts";
import { endingOf, headline, ICONS, LATE_AFTER_MS, type LocalNow, timeOf, windowOf } from "../outcome.ts";

/** When a message goes out. It is `overtaken` when a later run's alert has arrived before it. */
export interface Sending extends LocalNow {
  overtaken?: boolean;
}

export function notes(...lines: (string | false | null | undefined)[]): Block[] {
  return lines.flatMap((line) => (line ? [{ note: line }] : []));
}

function producedAt(at: number, sending: Sending): string | undefined {
  if (sending.overtaken) return `From ${timeOf(at, sending)}, before the alert`;
  if (sending.now - at <= LATE_AFTER_MS) return undefined;
  return `From ${timeOf(at, sending)} (${formatRelative(at, sending.now)})`;
}

function body(run: Run, sending: Sending): Block[] {
  const timing = notes(producedAt(run.finishedAt ?? run.slot, sending), windowOf(run, sending));
  return run.text ? [...timing, { text: run.text, format: run.format }] : timing;
}

const titled = (start: string, { title }: Run) => (title ? `${start}: ${title}` : start);

export function resultMessage(run: Run, sending: Sending): Page {
  return { title: titled(`${ICONS.ok} ${run.name}`, run), blocks: body(run, sending) };
}

export function reminderMessage(run: Run, job: StoredJob, sending: Sending): Page {
  return {
    title: `⏰ ${job.origin === "chat" ? "Reminder" : run.name}`,
    blocks: body(run, sending),
    buttons: [
      [
        { label: "Done", command: `done ${run.id}` },
        { label: "Snooze 10m", command: `snooze ${run.id} 10m` },
        { label: "Snooze 1h", command: `snooze ${run.id} 1h` },
      ],
    ],
  };
}

export function questionMessage(run: Run, sending: Sending): Page {
  return {
    title: titled(headline(run), run),
    blocks: [...body(run, sending), { note: ["It waits for ", { code: `/answer ${run.jobId} …` }] }],
  };
}

/** For whoever asked for a run that posts nothing in their chat. */
export function answerMessage(run: Run, sending: Sending): Page {
  const quiet = run.silent && (run.text ? "A quiet run: nothing was posted." : "It had nothing to say.");
  return {
    title: titled(headline(run), run),
    blocks: [...body(run, sending), ...notes(quiet, run.status !== "ok" && endingOf(run).join(" · "))],
  };
}

/** Carries the result of the run that recovered, unless that was silent. */
export function recoveryMessage(incident: Incident, run: Run | undefined, sending: Sending): Page {
  const closedAt = incident.closedAt ?? sending.now;
  const lasted = formatDuration(Math.max(0, closedAt - incident.openedAt));
  const summary = { line: `${plural(incident.failureStreak, "failure")} in ${lasted}.` };
  const title = `${ICONS.ok} ${incident.name} ${incident.unstable ? "is stable again" : "recovered"}`;
  if (!run || run.silent) return { title, blocks: [summary, ...notes(producedAt(closedAt, sending))] };
  return { title: titled(title, run), blocks: [summary, ...body(run, sending)] };
}
