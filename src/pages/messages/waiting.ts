// What the bot says about runs that wait: for a place, for a lock, or for a drain to end.
import type { Page } from "../../core/page.ts";
import { listed, oneLine, plural } from "../../text/text.ts";
import { formatDuration } from "../../time/duration.ts";
import { ICONS } from "../outcome.ts";
import { LISTED_JOBS } from "./notices.ts";
import { notes } from "./result.ts";

const NAMED_HOLDERS = 8;

export interface LongWait {
  name: string;
  /** The lock that it waits for. Without one, it waits for a place. */
  lock?: string;
  /** Who holds that, as a sentence. */
  cause: string;
}

const short = (name: string) => oneLine(name, 40);

export function whoHoldsPlaces(names: string[]): string {
  return names.length > 0 ? `The places are held by ${listed(names, NAMED_HOLDERS, short)}.` : "";
}

export const whoHoldsLock = (lock: string, name: string) => `The lock ${lock} is held by ${short(name)}.`;

/** `others` more jobs have waited as long as those that are given. */
export function waitingNotice(waits: LongWait[], others: number, waitedMs: number): Page {
  const names = waits.slice(0, LISTED_JOBS).map(({ name }) => short(name));
  const count = waits.length + others;
  const who = count === 1 ? `${names} has` : `${plural(count, "job")} have`;
  const needsPlace = waits.some(({ lock }) => !lock);
  const what = [needsPlace && "a place", waits.some(({ lock }) => lock) && "a lock"].filter(Boolean).join(" or ");
  const causes = [...new Set(waits.map(({ cause }) => cause))].filter(Boolean).slice(0, NAMED_HOLDERS);
  const morePlaces = needsPlace ? [", and a higher ", { code: "concurrency" }, " makes more places"] : [];
  return {
    title: `${ICONS.queued} ${who} waited ${formatDuration(waitedMs)} for ${what}`,
    tone: "warning",
    blocks: [
      ...(count > 1 ? [{ list: names }] : []),
      ...notes(count > names.length && `and ${count - names.length} more`),
      ...causes.map((line) => ({ line })),
      { note: [{ command: "/stop" }, " ends a job that hangs", ...morePlaces, "."] },
    ],
    buttons: [[{ label: "Pending", command: "pending" }]],
  };
}

export function lapsedDrainNotice(lastedMs: number): Page {
  return {
    title: "▶️ The drain has lapsed, and jobs run again",
    tone: "warning",
    blocks: [
      { line: `No run was started for ${formatDuration(lastedMs)}, but whileaway was not restarted in that time.` },
      { note: "What came due meanwhile runs now. Drain again before you restart." },
    ],
  };
}
