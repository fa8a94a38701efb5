import { sha256 } from "../secrets/sha256.ts";
import { DAY_MS } from "../time/units.ts";

/**
 * - `run`: the job's last run was `ok` but had `evidence.warning`.
 * - `missed`: the job's last slots passed without a run.
 * - `waiting`: the job's run has waited long for one of the `concurrency` places, or for its lock.
 */
export const WARNING_KINDS = ["run", "missed", "waiting"] as const;
export type WarningKind = (typeof WARNING_KINDS)[number];

/** Something about a job that needs the owner although no run failed. A job has at most one of each kind. */
export interface Warning {
  jobId: string;
  kind: WarningKind;
  name: string;
  /** It stands under "Needs you" while it is active and not acknowledged. */
  active: boolean;
  acknowledgedBy: string | null;
  /** How many runs or slots in a row have had it, since when, and when the last one did. */
  count: number;
  since: number;
  lastAt: number;
  text: string;
  runId: number | null;
  /** The same for two texts that count as the same warning. */
  fingerprint: string;
  /** The fingerprints that the owner has been told of lately, when the last was told, and at which addresses. */
  told: string[];
  toldAt: number | null;
  toldTo: string[];
}

/** One missed slot is in the nature of a laptop or a restart. Two in a row are a pattern. */
const ACTIVE_FROM_COUNT: Record<WarningKind, number> = { run: 1, missed: 2, waiting: 1 };
/** A warning that comes back after it had stopped for this long is news again. */
const FORGET_AFTER_MS = 7 * DAY_MS;
const REMEMBERED_FINGERPRINTS = 20;

/** One more case of a warning. */
export interface Occurrence extends Pick<Warning, "jobId" | "kind" | "name"> {
  text?: string;
  /** When `text` is only the end of something longer. A new line anywhere in the whole makes the warning new. */
  wholeText?: string;
  runId?: number;
  /** How many runs or slots it stands for. */
  count?: number;
}

export function afterOccurrence(before: Warning | undefined, occurrence: Occurrence, now: number): Warning {
  const { jobId, kind, name, text = "", runId = null, count: added = 1 } = occurrence;
  const fingerprint = fingerprintOfText(occurrence.wholeText ?? text);
  const remembered = before && (before.count > 0 || now - before.lastAt < FORGET_AFTER_MS) ? before : undefined;
  const told = remembered?.told ?? [];
  const isKnown = fingerprint === remembered?.fingerprint || told.includes(fingerprint);
  const count = (before?.count ?? 0) + added;
  return {
    jobId,
    kind,
    name,
    text,
    runId,
    fingerprint,
    count,
    told,
    active: count >= ACTIVE_FROM_COUNT[kind],
    acknowledgedBy: (isKnown && remembered?.acknowledgedBy) || null,
    since: before?.count ? before.since : now,
    lastAt: now,
    toldAt: remembered?.toldAt ?? null,
    toldTo: remembered?.toldTo ?? [],
  };
}

/** When the owner may be told: a day after the job's last such warning at the soonest. Undefined if there is no news. */
export function tellAt({ active, acknowledgedBy, fingerprint, told, toldAt }: Warning): number | undefined {
  if (!active || acknowledgedBy !== null || told.includes(fingerprint)) return undefined;
  return toldAt === null ? 0 : toldAt + DAY_MS;
}

export function afterTelling(warning: Warning, addresses: string[], now: number): Warning {
  const told = [...warning.told, warning.fingerprint].slice(-REMEMBERED_FINGERPRINTS);
  return { ...warning, told, toldAt: now, toldTo: addresses };
}

/** Names of days and months, which change in a timestamp as its numbers do. */
const CALENDAR_WORDS = /\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b/g;
/** A word with a digit in it (a count, a time, an id), and a unit of size or time after it. */
const NUMBERS = /(?<![\p{L}\d])(?=\p{L}*\d)[\p{L}\d]+(?: ?(?:[kKMGT]i?B|B|bytes?|ms|s)\b)?/gu;

/**
 * Leaves out what changes from run to run. Of each line only the words count, so numbers, progress bars and spinners
 * drop out, and a line counts once however often it was printed.
 */
function fingerprintOfText(text: string): string {
  const lines = text
    .replace(CALENDAR_WORDS, "")
    .replace(NUMBERS, "")
    .split(/[\r\n]/);
  const wordsOfLines = [...new Set(lines)].map((line) => line.match(/\p{L}+/gu)?.join(" ")).filter(Boolean);
  return sha256([...new Set(wordsOfLines)].sort().join("\n"), "base64url").slice(0, 12);
}
