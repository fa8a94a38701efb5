// Reads one moment in everyday words, such as "in 20m", "tomorrow 9am" or "Dec. 21 at half past 6".
// chrono finds the calendar and clock fields. We apply the time zone and choose the next matching day ourselves,
// because chrono knows only the host's zone and fixed offsets, and it picks one reading where a person would ask.
import { createRequire } from "node:module";
import type { ParsedResult } from "chrono-node";
import {
  hourInPart,
  lacksHalfOfDay,
  MONTH,
  monthNumber,
  ORDINALS,
  PART_OF_DAY,
  PARTS_OF_DAY,
  readDayOfYear,
  readInstant,
  startOfDate,
  WEEKDAY,
  weekdayNumber,
} from "./calendar-words.ts";
import { readDuration } from "./duration.ts";
import { refusal } from "./refusal.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./units.ts";
import { addMonths, fromWall, startOfDay, toWall } from "./wall-clock.ts";
import { parseZone } from "./zone.ts";

/** When and where the words were said. */
export interface Context {
  now: number;
  zone: string;
}

export interface Moment {
  at: number;
  /** The words named a day and no time, so the time is the caller's default. */
  isWholeDay: boolean;
}

/** One reading of the words. It can fit several moments, earliest first: "5pm" fits today and tomorrow. */
interface Reading {
  fits: number[];
  isWholeDay: boolean;
}

const HAS_CLOCK = /\d[:.]\d\d|\d ?[ap]m?\b|\b(?:at|by|after|before) \d|\bnoon|midnight|\dt\d/;
const CLOCK_DIGITS = /(?:\b(?:at|by|after|before) |(?<![\d:./+-])(?=\d\d?[:.]\d\d(?![\d./])))([\d:.]+)/;
const PART = new RegExp(`(?:(in the|at|this) )?\\b(to)?(${PART_OF_DAY})\\b`);
const OFFSET = /^(?:in )?(.+?) (before|after|from|on(?= [a-z]+day)|(?=tomorrow|today)) ?(.+)$/;
const WEEKS_AND_WEEKDAY = new RegExp(`^(?=.*\\b(?:in (\\d+) weeks?|next week)\\b)(?=.*\\b(${WEEKDAY})\\b)`);
const DAY_OF_MONTH = /(?:\bthe |^)(\d\d?)(?:st|nd|rd|th)(?: of (?:(this|next|the)) month)?(?=$|,? (?:at |\d+[:ap]))/;
const NTH_WEEKDAY = new RegExp(
  `\\b(${ORDINALS.join("|")}|last|1st|2nd|3rd|4th) (${WEEKDAY}) (?:of|in) (${MONTH}|(?:this|next) month)\\b(?! \\d{4})`,
);
const DAY_AND_MONTH = new RegExp(
  `\\b(?:\\d\\d?(?:st|nd|rd|th)? (?:of )?${MONTH}|${MONTH} \\d\\d?(?:st|nd|rd|th)?)\\b(?![:.]\\d| ?[ap]m)`,
);

/** People write these all year round, so in summer they may mean the region's clocks and not the fixed offset. */
const REGIONS: Record<string, string> = {
  est: "America/New_York",
  cst: "America/Chicago",
  mst: "America/Denver",
  pst: "America/Los_Angeles",
  cet: "Europe/Berlin",
  aest: "Australia/Sydney",
};

const require = createRequire(import.meta.url);

/**
 * Each moment that the words can mean, earliest first, or undefined unless all of the words are a time. They must be
 * in standard spelling. A moment is in the past only when nothing later fits, as with "today 8:00" said at nine.
 */
export function readMoment(words: string, context: Context, wholeDayMs: number): Moment[] | undefined {
  const moments = readingsOf(words, context, wholeDayMs)?.map(({ fits, isWholeDay }) => ({
    at: fits.find((at) => at > context.now) ?? Math.max(...fits),
    isWholeDay,
  }));
  if (!moments?.length || moments.some(({ at }) => !Number.isFinite(at))) return undefined;
  return [...new Map(moments.map((moment) => [moment.at, moment])).values()].sort((a, b) => a.at - b.at);
}

function readingsOf(typed: string, context: Context, wholeDayMs: number): Reading[] | undefined {
  const words = typed.replace(/^(?:on|by(?! \d)|from) /, "").replace(/^in (?=[a-z]{3,9}(?: \d{4})?$)/, "");
  const exactly = (at: number) => [{ fits: [at], isWholeDay: false }];
  const waitMs = readDuration(words.replace(/^(?:in|after|within) |^\+| (?:from now|later)$/g, ""));
  if (waitMs !== undefined) return exactly(context.now + waitMs);
  const instant = /^\d{4}-.*:/.test(words) ? readInstant(words, context.zone) : undefined;
  if (instant !== undefined) return exactly(instant);
  const [, local, zone] = /^(.+?) (?:in )?([a-z]+\/[a-z_/-]+)$/.exec(words) ?? [];
  if (local && zone && !new RegExp(`^${WEEKDAY}/`).test(zone)) {
    return readingsOf(local, { ...context, zone: parseZone(zone) }, wholeDayMs);
  }
  return readOffset(words, context, wholeDayMs) ?? readFields(words, context, wholeDayMs);
}

/** "15 min before 3pm", "2 days after monday" or "a week on friday". */
function readOffset(words: string, context: Context, wholeDayMs: number): Reading[] | undefined {
  const [, length = "", side, base = ""] = OFFSET.exec(words) ?? [];
  const lengthMs = readDuration(length);
  // "in 2 weeks on friday" is the Friday of that week, which `readFields` finds.
  if (lengthMs === undefined || (side === "on" && words.startsWith("in "))) return undefined;
  const shiftMs = side === "before" ? -lengthMs : lengthMs;
  const { zone } = context;
  const shift = (at: number) => (lengthMs % DAY_MS ? at + shiftMs : fromWall(toWall(at, zone) + shiftMs, zone));
  return readingsOf(base, context, wholeDayMs)?.map(({ fits, isWholeDay }) => ({
    // Counting on from a weekday or a time starts at its next occurrence.
    fits: fits.filter((at, index) => at > context.now || index === fits.length - 1).map(shift),
    isWholeDay,
  }));
}

function readFields(typed: string, context: Context, wholeDayMs: number): Reading[] | undefined {
  const today = startOfDay(toWall(context.now, context.zone));
  const { words: withoutPart, part } = takePartOfDay(typed);
  const { words, days } = takeDays(withoutPart, today);
  const results = parseWhole(words, today);
  if (!results) return undefined;
  return results.flatMap((result): Reading[] => {
    const { start } = result;
    const isWait = result.tags().has("result/relativeDateAndTime") || /^now$/.test(words);
    if (isWait) {
      const waitMs = dateOf(result) + timeOf(result) - (today + 12 * HOUR_MS);
      return HAS_CLOCK.test(words.replace(/\d\.\d+|^after /g, "")) || part
        ? []
        : [{ fits: [context.now + waitMs], isWholeDay: false }];
    }
    const hasClock = start.isCertain("hour");
    // A number by itself is more often a count than an hour or a year, as in "tomorrow 15 push-ups".
    if (hasClock && !HAS_CLOCK.test(words)) return [];
    const isRelative = /\b(?:today|tomorrow|yesterday|end)\b/.test(words) || result.tags().has("result/relativeDate");
    if (start.isCertain("year") && !isRelative && !/\d{4}|[/.'-]\d\d\b/.test(words)) return [];
    const dayLists = days ? [days] : daysOf(result, words, today);
    const namesDay =
      days !== undefined || (["day", "weekday", "month", "year"] as const).some((field) => start.isCertain(field));
    const timesMs = hasClock
      ? timesOf(result, words, part, namesDay, toWall(context.now, context.zone) - today)
      : [PARTS_OF_DAY[part] ?? wholeDayMs];
    return placesOf(result, words, context.zone).flatMap((place) =>
      dayLists.flatMap((list) =>
        timesMs.map((ms) => ({ fits: list.map((day) => place(day + ms)), isWholeDay: !hasClock && !part })),
      ),
    );
  });
}

/** chrono has other default times than ours, and loses the day in "7 in the evening tomorrow". */
function takePartOfDay(typed: string): { words: string; part: string } {
  const [found, lead, to, part = ""] = PART.exec(typed) ?? [];
  if (!found || /\blast night/.test(typed)) return { words: typed, part: "" };
  const isToday = to !== undefined || lead === "this";
  const rest = typed
    .replace(new RegExp(`(?:^|(?<=[a-z,] ))(?<!at |to |${MONTH} )(?=\\d\\d?(?: ?- ?\\d\\d?)? ${found})`), "at ")
    .replace(new RegExp(`(?<=${found} )(?=\\d\\d?$)`), "at ")
    .replace(found, isToday ? "today" : "")
    .replace(/\s+/g, " ")
    .trim();
  return { words: rest || `at ${(PARTS_OF_DAY[part] ?? 0) / HOUR_MS}:00`, part };
}

/** Finds the days that chrono cannot read, and puts "today" in their place so that it still reads the time. */
function takeDays(words: string, today: number): { words: string; days?: number[] } {
  const replaced = (pattern: RegExp | string, days: number[]) => {
    const time = words.replace(pattern, "").replace(/\b(?:on|of|the)\b|,/g, "");
    return { words: `today ${time}`.replace(/\s+/g, " ").trim(), days };
  };
  const [inWeeks, weeks = 1, weekday = ""] = WEEKS_AND_WEEKDAY.exec(words) ?? [];
  if (inWeeks !== undefined) {
    const fromMonday = (day: number) => (day + 6) % 7;
    const ahead = 7 * Number(weeks) + fromMonday(weekdayNumber(weekday)) - fromMonday(new Date(today).getUTCDay());
    return replaced(new RegExp(`in \\d+ weeks?|next week|\\b${weekday}\\b`, "g"), [today + ahead * DAY_MS]);
  }
  const [nthWeekday, ...nthParts] = NTH_WEEKDAY.exec(words) ?? [];
  if (nthWeekday) return replaced(nthWeekday, nthWeekdays(nthParts, today));
  const [inMonths, count = 1, unit] = /\b(?:in (\d{1,3})|next) (month|year)s?(?=$| at)/.exec(words) ?? [];
  const [nth, day, month] = DAY_OF_MONTH.exec(words) ?? [];
  if (nth && !new RegExp(`\\b${MONTH}\\b`).test(words)) {
    const date = new Date(today);
    const days = (month === "next" ? [1] : month === "this" ? [0] : [0, 1, 2]).flatMap((ahead) => {
      const first = new Date(addMonths(Date.UTC(date.getUTCFullYear(), date.getUTCMonth()), ahead));
      return startOfDate(first.getUTCFullYear(), first.getUTCMonth() + 1, Number(day)) ?? [];
    });
    if (days.length === 0) throw refusal(nth, "is not on the calendar.");
    const named = new RegExp(`\\b${WEEKDAY}\\b`).exec(words)?.[0];
    // "friday the 15th" is read only when the next 15th is a Friday.
    const next = days.filter((candidate) => candidate >= today).slice(0, 1);
    if (!named) return replaced(nth, days);
    if (next.some((candidate) => new Date(candidate).getUTCDay() === weekdayNumber(named)))
      return replaced(new RegExp(`${nth}|${named}`, "g"), next);
  }
  // chrono makes 3 March of a month after 31 January.
  if (inMonths && !/ of next/.test(words))
    return replaced(inMonths, [addMonths(today, Number(count) * (unit === "year" ? 12 : 1))]);
  const named = DAY_AND_MONTH.exec(words)?.[0] ?? "";
  const date = readDayOfYear(named);
  if (date && date.day <= 31 && startOfDate(2028, date.month, date.day) === undefined) {
    throw refusal(named, "is not on the calendar. Write a date like 3 mar or 2027-03-31.");
  }
  const isLeapDay = date?.month === 2 && date.day === 29 && !/\d{4}/.test(words);
  return isLeapDay ? replaced(named, comingYears(2, 29, today)) : { words };
}

/** The days that fit "the first monday of march" or "the last friday of next month". */
function nthWeekdays([nth = "", weekday = "", month = ""]: string[], today: number): number[] {
  const date = new Date(today);
  const ahead = { "this month": [0], "next month": [1] }[month];
  const months = ahead?.map((count) => date.getUTCMonth() + count) ?? [monthNumber(month) - 1, monthNumber(month) + 11];
  return months.flatMap((index) => {
    const [first, next] = [Date.UTC(date.getUTCFullYear(), index), Date.UTC(date.getUTCFullYear(), index + 1)];
    const days = Array.from({ length: (next - first) / DAY_MS }, (_, day) => first + day * DAY_MS);
    const matching = days.filter((day) => new Date(day).getUTCDay() === weekdayNumber(weekday));
    // "last" is not in the list, and index -1 is the last day.
    return matching.at(/^\d/.test(nth) ? Number(nth[0]) - 1 : ORDINALS.indexOf(nth)) ?? [];
  });
}

/** chrono's results when it reads all of the words. A date in digits is read both month first and day first. */
function parseWhole(words: string, today: number): ParsedResult[] | undefined {
  const { casual, GB }: typeof import("chrono-node/en") = require("chrono-node/en");
  const date = new Date(today);
  // chrono counts on the host's clocks, and no zone changes its clocks at noon.
  const noon = new Date(date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), 12);
  const results = (/\d[/.-]\d/.test(words) ? [casual, GB] : [casual]).flatMap((parser) => {
    const [result] = parser.parse(words, noon);
    const unread = result ? words.replace(result.text, "") : words;
    return result && /^(?:at|on|the|by|after|before|\W)*$/.test(unread) && !/^(?:after|before) \D/.test(words)
      ? [result]
      : [];
  });
  return results.length > 0 ? results : undefined;
}

function dateOf({ start }: ParsedResult): number {
  return Date.UTC(start.get("year") ?? 0, (start.get("month") ?? 0) - 1, start.get("day") ?? 0);
}

function timeOf({ start }: ParsedResult): number {
  return (
    (start.get("hour") ?? 0) * HOUR_MS + (start.get("minute") ?? 0) * MINUTE_MS + (start.get("second") ?? 0) * SECOND_MS
  );
}

/** For each reading, the days that fit it. */
function daysOf(result: ParsedResult, words: string, today: number): number[][] {
  const { start } = result;
  const date = dateOf(result);
  const daysTo = (weekday: number, from: number) => (weekday - new Date(from).getUTCDay() + 7) % 7;
  if (start.isCertain("month") || start.isCertain("year")) {
    const days = start.isCertain("year") ? [date] : comingYears(start.get("month") ?? 0, start.get("day") ?? 0, today);
    const day = days.find((candidate) => candidate >= today) ?? date;
    const named = weekdayNumber(new RegExp(`\\b${WEEKDAY}\\b`).exec(words)?.[0] ?? "");
    if (named < 0 || result.end || result.tags().has("result/relativeDate")) return [days];
    // When the weekday and the date disagree, either may be the mistake.
    return [[day], [day + (((daysTo(named, day) + 3) % 7) - 3) * DAY_MS]];
  }
  if (!start.isCertain("weekday")) {
    if (result.tags().has("result/relativeDate")) return [[date]];
    // "this week" names no day. A time in another zone can still be on our yesterday.
    return start.isCertain("hour") ? [[-1, 0, 1, 2].map((ahead) => today + ahead * DAY_MS)] : [];
  }
  const coming = today + daysTo(start.get("weekday") ?? 0, today) * DAY_MS;
  const own = result.end ? (words.split(/ - | to /)[0] ?? words) : words;
  if (/\b(?:last|past)\b|\bnext week(?:day|end)\b/.test(own)) return [[date]];
  // To some people "next friday" is the coming one, and to others the one of next week.
  if (/\bnext\b/.test(own)) return [[coming === today ? today + 7 * DAY_MS : coming], [date]];
  if (/\bweekend\b/.test(own)) return [[...(new Date(today).getUTCDay() ? [] : [today]), coming, coming + DAY_MS]];
  return [/\bthis\b/.test(own) ? [coming] : [coming, coming + 7 * DAY_MS]];
}

/** Today's date means today, even when the time has passed. 29 February can be eight years away. */
function comingYears(month: number, day: number, today: number): number[] {
  const year = new Date(today).getUTCFullYear();
  const dates = Array.from({ length: 9 }, (_, ahead) => startOfDate(year + ahead, month, day) ?? []).flat();
  return dates.includes(today) ? [today] : dates;
}

/** Each time of day that the words can mean. A time of 24 hours or more falls on the next date. */
function timesOf(result: ParsedResult, words: string, part: string, namesDay: boolean, nowMs: number): number[] {
  const ms = timeOf(result);
  const hour = Math.floor(ms / HOUR_MS);
  // "Friday at midnight" is the end of Friday, and "tonight at 1am" is on tomorrow's date.
  if (/midnight/.test(words) && ms === 0) return [DAY_MS];
  if (/\d ?[ap]m?\b|noon/.test(words)) return [part === "night" && hour < 6 ? ms + DAY_MS : ms];
  if (part) return [ms + (hourInPart(hour, part) - hour) * HOUR_MS];
  const digits = CLOCK_DIGITS.exec(words)?.[1] ?? "";
  // "9:30" said at ten in the morning is as likely to be this evening as tomorrow morning.
  const couldBeTonight =
    !namesDay && /^(?:[7-9]|1[01])[:.]\d\d$/.test(digits) && ms <= nowMs && nowMs < ms + 12 * HOUR_MS;
  const isOpen = hour < 12 && (lacksHalfOfDay(digits) || (couldBeTonight && !result.start.isCertain("timezoneOffset")));
  return isOpen ? [ms, ms + 12 * HOUR_MS] : [ms];
}

/** For each zone that the words can mean, a function from a wall time there to a moment. */
function placesOf({ start }: ParsedResult, words: string, zone: string): ((wall: number) => number)[] {
  if (!start.isCertain("timezoneOffset")) return [(wall) => fromWall(wall, zone)];
  const offsetMs = (start.get("timezoneOffset") ?? 0) * MINUTE_MS;
  const region = Object.entries(REGIONS).find(([name]) => words.endsWith(` ${name}`))?.[1];
  return [(wall) => wall - offsetMs, ...(region ? [(wall: number) => fromWall(wall, region)] : [])];
}
