import type { Page } from "../../core/page.ts";
import { head, oneLine, plural } from "../../text/text.ts";
import { formatDuration } from "../../time/duration.ts";
import { ICONS, type LocalNow, timeOf } from "../outcome.ts";
import { notes } from "./result.ts";

const LISTED_JOBS = 15;

export interface MissedJob {
  name: string;
  count: number;
  lastSlot: number;
}

export function missedNotice(missed: MissedJob[], awayMs: number | undefined, moment: LocalNow): Page {
  const line = ({ name, count, lastSlot }: MissedJob) => [
    { bold: oneLine(name, 40) },
    `: ${count > 1 ? `${plural(count, "run")}, the last due` : "due"} ${timeOf(lastSlot, moment)}`,
  ];
  const more = missed.length - LISTED_JOBS;
  return {
    title: `${ICONS.missed} ${plural(missed.length, "job")} missed while whileaway was not running`,
    blocks: [
      ...(awayMs ? [{ line: `It was away for ${formatDuration(awayMs)}, until ${timeOf(moment.now, moment)}.` }] : []),
      { list: missed.slice(0, LISTED_JOBS).map(line) },
      ...notes(more > 0 && `and ${more} more`),
      { note: ["It was too late to catch up. ", { command: "/run" }, " runs one now."] },
    ],
  };
}

export function parkedNotice(channel: string, reason: string): Page {
  return {
    title: `⚠️ Cannot post to ${channel}`,
    blocks: [
      { line: reason },
      {
        note: [
          "Its messages wait in ",
          { command: "/pending" },
          " and are tried every 15 minutes, or on ",
          { command: "/retry" },
          ".",
        ],
      },
    ],
  };
}

export function backlogNotice(bytes: number): Page {
  return {
    title: `⚠️ ${Math.round(bytes / 1e6)} MB of results are undelivered`,
    blocks: [
      { line: ["They are kept until they arrive or are dismissed. ", { command: "/pending" }, " says why they wait."] },
    ],
  };
}

export function badEditNotice(problem: string): Page {
  return {
    title: "⚠️ jobs.yaml was not reloaded",
    blocks: [{ code: head(problem, 1500) }, { note: "The last good jobs keep running." }],
  };
}

export function troubleNotice(problem: string): Page {
  return {
    title: "⚠️ whileaway cannot keep its records",
    blocks: [
      { line: head(problem, 600) },
      { note: "It starts no run that it cannot record, and carries on when it can." },
    ],
  };
}
