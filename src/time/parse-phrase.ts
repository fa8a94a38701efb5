import { parseTimeOfDay, readDayOfYear, TIME, weekdayNumber } from "./calendar-words.ts";
import { readDuration } from "./duration.ts";
import { checkPattern } from "./parse-cron.ts";
import { refusal } from "./refusal.ts";
import type { Schedule } from "./schedule.ts";
import { SECOND_MS } from "./units.ts";

const AND = "(?: ?, ?(?:and )?| and | ?& ?)";
const SEPARATOR = new RegExp(AND);
const TIMES = `(?<times>${TIME}(?:${AND}${TIME})*)`;
const DAYS_AND_TIMES = [
  new RegExp(`^(?<days>.+) at ${TIMES}$`),
  new RegExp(`^(?<days>.+?) ${TIMES}$`),
  new RegExp(`^(?:at )?${TIMES} (?<days>.+)$`),
];

/** Reads a recurring phrase with single spaces. Undefined when it is not one; throws when it is one with a fault. */
export function readPhrase(typed: string, zone: string): Schedule | undefined {
  const everyMs = readInterval(typed);
  if (everyMs !== undefined) return { kind: "interval", everyMs };
  const patterns = readPatterns(typed.toLowerCase());
  for (const pattern of patterns ?? []) checkPattern(pattern, typed);
  return patterns && { kind: "cron", patterns, zone };
}

/** Whether the words name recurring days, such as "daily" or "mon,thu", and so lack only a time. */
export function namesDays(typed: string): boolean {
  return readDays(typed.toLowerCase()) !== undefined;
}

function readInterval(typed: string): number | undefined {
  const length = /^every (.+)/i.exec(typed)?.[1];
  if (length === undefined) return undefined;
  const everyMs = readDuration(/^(second|minute|hour)$/i.test(length) ? `1 ${length}` : length);
  if (everyMs !== undefined && everyMs < SECOND_MS) throw refusal(typed, "is too often. The shortest is: every 1s");
  return everyMs;
}

function readPatterns(phrase: string): string[] | undefined {
  const hourly = /^(?:hourly|(?:hourly|every hour) at :([0-5]\d))$/.exec(phrase);
  if (hourly) return [`${Number(hourly[1] ?? 0)} * * * *`];
  if (namesDays(phrase)) return undefined;
  for (const shape of DAYS_AND_TIMES) {
    const { days = "", times = "" } = shape.exec(phrase)?.groups ?? {};
    const dates = readDays(days);
    if (dates) return timeFields(times.split(SEPARATOR).map(parseTimeOfDay)).map((time) => `${time} ${dates}`);
  }
  return undefined;
}

/** Times that share their minute and second share a pattern, so no two patterns name the same time. */
function timeFields(timesMs: number[]): string[] {
  const hoursByMinute = new Map<string, number[]>();
  for (const ms of sortedSet(timesMs)) {
    const time = new Date(ms);
    const minute = `${time.getUTCSeconds()} ${time.getUTCMinutes()}`.replace(/^0 /, "");
    hoursByMinute.set(minute, [...(hoursByMinute.get(minute) ?? []), time.getUTCHours()]);
  }
  return Array.from(hoursByMinute, ([minute, hours]) => `${minute} ${hours.join(",")}`);
}

/** The day, month and weekday fields for the words. */
function readDays(words: string): string | undefined {
  if (/^(daily|(every ?|each )day)$/.test(words)) return "* * *";
  const monthly = /^(?:monthly|every month) on (?:the |day )?(.+)/.exec(words)?.[1];
  if (monthly) {
    const days = monthly.split(SEPARATOR).map(readDayOfMonth);
    return days.includes(undefined) ? undefined : `${days.join(",")} * *`;
  }
  const yearly = readDayOfYear(/^(?:(?:yearly|annually|every year) on|every) (.+)/.exec(words)?.[1] ?? "");
  if (yearly) return `${yearly.day} ${yearly.month} *`;
  const list = words.replace(/^((weekly|every week) on|every|each|on) /, "");
  const weekdays = list.split(SEPARATOR).flatMap(readWeekdays);
  return weekdays.includes(-1) ? undefined : `* * ${sortedSet(weekdays).join(",")}`;
}

function readDayOfMonth(word: string): string | undefined {
  return /^(the )?last( day)?$/.test(word) ? "l" : /^(?:the )?(\d\d?)(?:st|nd|rd|th)?$/.exec(word)?.[1];
}

/** "mon", "fridays", "fri-mon" or "weekends". Holds -1 for anything else. */
function readWeekdays(words: string): number[] {
  if (/^weekdays?$/.test(words)) return [1, 2, 3, 4, 5];
  if (/^weekends?$/.test(words)) return [6, 0];
  const ends = words.split(/ ?[-–] ?| to /).map((name) => weekdayNumber(name.replace(/days$/, "day")));
  const [from = -1, to = from] = ends;
  if (ends.length > 2 || ends.includes(-1)) return [-1];
  return Array.from({ length: ((to - from + 7) % 7) + 1 }, (_, step) => (from + step) % 7);
}

function sortedSet(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}
