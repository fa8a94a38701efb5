import type { WatchTask } from "../../core/job.ts";
import { createMask } from "../../secrets/mask.ts";
import { describeChange } from "../../text/difference.ts";
import { oneLine, plural } from "../../text/text.ts";
import type { WebResponse } from "../../web/exchange.ts";
import type { Secrets } from "../../web/logins.ts";
import type { Entry } from "./feed.ts";
import { readNumber } from "./number.ts";
import { type Reading, readEntries, readLines } from "./reading.ts";

/** Entries that have left a feed are remembered up to this many, since some come back. */
const FORMER_ENTRIES = 1000;
const PREVIEW_LINES = 8;

/** What a watch remembers: one of the three, by its sort. */
export type Seen = { text?: string; number?: number; entries?: string[] };

export interface Comparison {
  response: WebResponse;
  task: WatchTask;
  /** Missing on the first check. */
  before?: Seen;
  secrets: Secrets;
  /** About how many characters the news may take. */
  room: number;
}

export interface Finding {
  seen: Seen;
  /** What the watch reads now, in a few words. */
  summary: string;
  preview: string;
  /** What is worth a message. */
  news?: string;
}

/** Reads a response and compares it with the last. It runs on a thread. */
export default async function compare({ response, task, before, secrets, room }: Comparison): Promise<Finding> {
  // Masked first: a diff could cut a secret in two, and a baseline is stored.
  const mask = createMask(...secrets);
  if (task.feed) return compareEntries(await readEntries(response, task, mask), before?.entries, room);
  const reading = await readLines(response, task, mask);
  const hasThreshold = task.above !== undefined || task.below !== undefined;
  return hasThreshold ? compareNumber(reading, before?.number, task) : compareText(reading, before?.text, room);
}

function compareText({ lines }: Reading, before: string | undefined, room: number): Finding {
  const text = lines.join("\n");
  // New markup can move the breaks between the same words.
  const changed = before !== undefined && before.replace(/\s/g, "") !== text.replace(/\s/g, "");
  return {
    seen: { text },
    summary: lines.length === 1 ? oneLine(text, 80) : plural(lines.length, "line"),
    preview: previewOf(lines, "line"),
    news: changed ? describeChange(before, text, room) : undefined,
  };
}

function compareNumber({ lines, language }: Reading, before: number | undefined, task: WatchTask): Finding {
  if (lines.length === 0 && task.allowEmpty)
    return { seen: { number: before }, summary: "no number", preview: "No number." };
  const text = lines.join("\n");
  const number = readNumber(text, language);
  const { above = Infinity, below = -Infinity } = task;
  const summary = `${number}${number > above ? `, above ${above}` : ""}${number < below ? `, below ${below}` : ""}`;
  const crossed = before !== undefined && ((before <= above && number > above) || (before >= below && number < below));
  const source = text === String(number) ? "" : `\n${oneLine(text, 200)}`;
  return {
    seen: { number },
    summary,
    preview: `${summary}${source}`,
    news: crossed ? `Now ${summary} (was ${before}).${source}` : undefined,
  };
}

function compareEntries(entries: Entry[], before: string[] | undefined, room: number): Finding {
  const known = new Set(before);
  const fresh = entries.filter(({ id }) => !known.has(id));
  const ids = new Set([...entries.map(({ id }) => id), ...known]);
  return {
    seen: { entries: [...ids].slice(0, entries.length + FORMER_ENTRIES) },
    summary: plural(entries.length, "entry", "entries"),
    preview: previewOf(
      entries.map(({ title }) => title),
      "entry",
      "entries",
    ),
    // Each entry is news of its own, so they get more room than a diff.
    news: before && fresh.length > 0 ? listEntries(fresh, 8 * room) : undefined,
  };
}

function listEntries(entries: Entry[], room: number): string {
  const shown: string[] = [];
  let used = 0;
  for (const { title, link } of entries) {
    const text = [oneLine(title, 300), ...(link ? [oneLine(link, 1000)] : [])].join("\n");
    used += text.length;
    if (used > room) break;
    shown.push(text);
  }
  return [...shown, ...andMore(entries.length - shown.length, "entry", "entries")].join("\n\n");
}

function previewOf(lines: string[], noun: string, many = `${noun}s`): string {
  const shown = lines.slice(0, PREVIEW_LINES).map((line) => oneLine(line, 120));
  return [...shown, ...andMore(lines.length - shown.length, noun, many)].join("\n") || `No ${many} yet.`;
}

function andMore(count: number, noun: string, many: string): string[] {
  return count > 0 ? [`… and ${plural(count, `more ${noun}`, `more ${many}`)}`] : [];
}
