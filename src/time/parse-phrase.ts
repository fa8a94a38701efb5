// The grammar of repeating schedules in words: "every 2h", "every other tuesday at 9am until 1 jun 2027".

import { readBounds } from "./bounds.ts";
import {
  hourInPart,
  ORDINALS,
  PART_OF_DAY,
  PARTS_OF_DAY,
  parseTimeOfDay,
  readDayOfYear,
  TIME,
  weekdayNumber,
} from "./calendar-words.ts";
import { readDuration } from "./duration.ts";
import { checkPattern } from "./parse-cron.ts";
import { refusal } from "./refusal.ts";
import type { Cycle, Repeating } from "./schedule.ts";
import { standardSpelling } from "./spelling.ts";
import { DAY_MS, HOUR_MS, SECOND_MS } from "./units.ts";

const AND = "(?: ?, ?(?:and )?| and | ?[&/] ?)";
const SEPARATOR = new RegExp(AND);
export const TIMES = `${TIME}(?:${AND}(?:at )?${TIME})*`;
const DAYS_AND_TIMES = [
  new RegExp(`^(?<days>.+?),? at (?<times>${TIMES})$`),
  new RegExp(`^(?<days>.+?),? (?<times>${TIMES})$`),
  new RegExp(`^(?:at )?(?<times>${TIMES}),? (?<days>.+)$`),
  new RegExp(`^(?<days>.+?) at (?<times>${TIMES}) (?<moreDays>on .+)$`),
];
const PART = new RegExp(` (?:in the |at )?(${PART_OF_DAY})s?\\b`);
const START = / (?:starting|beginning|from)(?: on| from)? (.+?)(?=,? (?:until|till|til|through|ending|for) |$)/;
const END =
  / (?:(?:until|till|til|(?<!day |mon )through|ending(?: on)?) (.+?)|(for .+?))(?=,? (?:starting|beginning|from) |$)/;
const NTH = `(?:${ORDINALS.join("|")}|last|1st|2nd|3rd|4th|5th)`;
const NTH_WEEKDAY = new RegExp(`^(${NTH}(?:${AND}${NTH})*) ([a-z]+)$`);

/** The day, month and weekday fields of a cron pattern, and the cycle that thins them out. */
interface Days {
  dates: string;
  cycle?: Cycle;
}

/** Reads a repeating phrase. Returns undefined for other text, and throws for a phrase that has a mistake. */
export function readPhrase(typed: string, zone: string): Repeating | undefined {
  // Lower case would hide that "5M" could be minutes or months.
  if (/^every \d+ ?M$/.test(typed)) readDuration(typed.slice("every ".length));
  const { rule, from, until } = splitBounds(standardSpelling(typed));
  const schedule = readInterval(rule) ?? readCalendar(rule, zone);
  if (schedule?.kind === "cron") for (const pattern of schedule.patterns) checkPattern(pattern, typed);
  if (!schedule || !(from || until)) return schedule;
  const bounds = readBounds(from, until, zone);
  return bounds && { ...schedule, zone, ...bounds };
}

/** Takes the words that say when a phrase starts and ends off the rule that says how it repeats. */
export function splitBounds(phrase: string): { rule: string; from?: string; until?: string } {
  const [start, end] = [START.exec(phrase), END.exec(phrase)];
  const rule = phrase.slice(0, Math.min(start?.index ?? Infinity, end?.index ?? Infinity)).replace(/,$/, "");
  return { rule, from: start?.[1], until: end?.[1] ?? end?.[2] };
}

/** Whether the words name repeating days, such as "daily" or "mon,thu", and so lack only a time. */
export function namesDays(typed: string): boolean {
  return readDays(typed.toLowerCase()) !== undefined;
}

function readInterval(rule: string): Repeating | undefined {
  const length = /^every (.+)/
    .exec(rule)?.[1]
    ?.replace(/^(other )?(?=(second|minute|hour)$)/, (other) => (other ? "2 " : "1 "));
  const everyMs = readDuration(length ?? "");
  if (everyMs === undefined) return undefined;
  if (everyMs < SECOND_MS) throw refusal(rule, "is too often. The shortest is: every 1s");
  return { kind: "interval", everyMs };
}

function readCalendar(rule: string, zone: string): Repeating | undefined {
  const hourly = /^(?:hourly|every hour on the hour|(?:hourly|every hour) at :([0-5]\d))$/.exec(rule);
  if (hourly) return { kind: "cron", patterns: [`${Number(hourly[1] ?? 0)} * * * *`], zone };
  const found = readDaysAndTimes(rule);
  if (!found) return undefined;
  const { dates, cycle, timesMs } = found;
  const patterns = timeFields(timesMs).map((time) => `${time} ${dates}`);
  return { kind: "cron", patterns, zone, ...(cycle && { cycle }) };
}

function readDaysAndTimes(rule: string): (Days & { timesMs: number[] }) | undefined {
  const [, part] = PART.exec(rule) ?? [];
  // "every morning" is "every day" in the morning.
  const rest = rule.replace(
    PART,
    /^(every|each)( other)? \w+(?<=morning|noon|evening|night)\b/.test(rule) ? " day" : "",
  );
  const allDay = readDays(rest);
  if (allDay) return part ? { ...allDay, timesMs: [PARTS_OF_DAY[part] ?? 0] } : undefined;
  for (const shape of DAYS_AND_TIMES) {
    const { days = "", times = "", moreDays = "" } = shape.exec(rest)?.groups ?? {};
    const found = readDays(`${days} ${moreDays}`.trim());
    if (!found) continue;
    const timesMs = times.split(SEPARATOR).map((time) => timeInPart(time.replace("at ", ""), part));
    // "friday night at 1" is on Saturday, which the day fields do not say.
    if (found.dates !== "* * *" && timesMs.some((ms) => ms >= DAY_MS)) return undefined;
    return { ...found, timesMs: timesMs.map((ms) => ms % DAY_MS) };
  }
  return undefined;
}

function timeInPart(time: string, part: string | undefined): number {
  const [, hour, minute = 0] = /^(\d\d?)(?:[:.](\d\d))?$/.exec(time) ?? [];
  if (!part || !hour) return parseTimeOfDay(time);
  return parseTimeOfDay(`${hour}:${minute || "00"}`) + (hourInPart(Number(hour), part) - Number(hour)) * HOUR_MS;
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

function readDays(typed: string): Days | undefined {
  const [, all, excepted] = /^(.+?),? (?:except|but not)(?: on| for)? (.+)$/.exec(typed) ?? [];
  if (all && excepted) return withoutWeekdays(readDays(all), readWeekly(excepted));
  const words = typed
    .replace(/\beach\b/, "every")
    .replace(/\b(daily|weekly|monthly)\b/, (word) => `every ${word === "daily" ? "day" : word.slice(0, -2)}`)
    .replace(/\b(yearly|annually)\b/, "every year")
    .replace(/\bfortnightly\b/, "every 2 weeks")
    .replace(/\bevery other\b/, "every 2")
    .replace(/ of the month$/, " of every month")
    .replace(/\b(work(ing)?|business) ?day/, "weekday");
  // The period can come first ("every month on the 4th") or last ("the 4th of every month").
  const {
    count = "1",
    unit,
    which = "",
  } = (
    /^every (?:(?<count>[1-9]\d{0,2}) )?(?<unit>day|week|month|year)s?(?: on (?<which>.+))?$/.exec(words) ??
    /^(?:on |every )?(?<which>.+?),? (?:of |in )?every (?:(?<count>[1-9]\d{0,2}) )?(?<unit>week|month|year)s?$/.exec(
      words,
    )
  )?.groups ?? {};
  if (unit === undefined) return readDaysWithoutPeriod(typed, words);
  const every = Number(count);
  if (unit === "year") return every === 1 ? daysOf(readYearly(which)) : undefined;
  if (unit === "day")
    return which ? daysOf(every === 1 ? readWeekly(which) : undefined) : daysOf("* * *", { every, unit });
  return unit === "week"
    ? daysOf(readWeekly(which), { every, unit })
    : daysOf(readMonthly(which), { every, unit: "month" });
}

/** "mon,thu", "every other tuesday", "every 3 mar" or "every last friday". */
function readDaysWithoutPeriod(typed: string, words: string): Days | undefined {
  if (/\bother\b/.test(typed)) return daysOf(readWeekly(words.replace(/^every 2 /, "")), { every: 2, unit: "week" });
  const which = /^every (.+)/.exec(words)?.[1] ?? "";
  // "every second tuesday" is left out, since it can also mean every other one.
  const monthly = /^(first|1st|last) |^\d\d?(st|nd|rd|th)$/.test(which) ? readMonthly(which) : undefined;
  return daysOf(readYearly(which) ?? monthly ?? readWeekly(which || words.replace(/^on /, "")));
}

/** "weekdays except friday". Only whole weekdays can be taken out of a daily or weekly rule. */
function withoutWeekdays(days: Days | undefined, excepted: string | undefined): Days | undefined {
  const weekdays = /^\* \* ([\d,]+|\*)$/.exec(days?.dates ?? "")?.[1]?.replace("*", "0,1,2,3,4,5,6");
  const left = weekdays?.split(",").filter((weekday) => !excepted?.includes(weekday));
  if (!excepted || !left?.length || days?.cycle?.unit === "day") return undefined;
  return { ...days, dates: `* * ${left.join(",")}` };
}

function daysOf(dates: string | undefined, cycle?: Cycle): Days | undefined {
  return dates === undefined ? undefined : { dates, ...(cycle && cycle.every > 1 && { cycle }) };
}

function readYearly(words: string): string | undefined {
  const date = readDayOfYear(words);
  return date && `${date.day} ${date.month} *`;
}

/** "the 1st and 15th", "last day" or "the first monday". */
function readMonthly(words: string): string | undefined {
  const which = words.replace(/^(the|day) /, "");
  const [, nths, name = ""] = NTH_WEEKDAY.exec(which) ?? [];
  const weekday = weekdayNumber(name);
  if (nths && weekday >= 0) {
    const fieldOf = (nth: string) => (nth === "last" ? `${weekday}l` : `${weekday}#${ordinalNumber(nth)}`);
    return `* * ${nths.split(SEPARATOR).map(fieldOf).join(",")}`;
  }
  const days = which.split(SEPARATOR).map((day) => day.replace(/^the | day$/g, ""));
  const fields = days.map((day) => (day === "last" ? "l" : ordinalNumber(day)));
  return fields.includes(undefined) ? undefined : `${fields.join(",")} * *`;
}

/** The digits of "3", "3rd" or "third". */
function ordinalNumber(word: string): string | undefined {
  return ORDINALS.includes(word) ? String(ORDINALS.indexOf(word) + 1) : /^(\d\d?)(?:st|nd|rd|th)?$/.exec(word)?.[1];
}

/** "mon,thu", "mon wed fri", "fri-mon" or "weekends". */
function readWeekly(words: string): string | undefined {
  const items = words.replace(/ ?[-–] ?| (?:to|through|thru) /g, "-").split(new RegExp(`${AND}| `));
  const weekdays = items.flatMap(readWeekdays);
  return weekdays.includes(-1) ? undefined : `* * ${sortedSet(weekdays).join(",")}`;
}

/** "mon", "fridays", "fri-mon" or "weekends". Gives [-1] for anything else. */
function readWeekdays(words: string): number[] {
  if (/^weekdays?$/.test(words)) return [1, 2, 3, 4, 5];
  if (/^weekends?$/.test(words)) return [6, 0];
  const ends = words.split("-").map((name) => weekdayNumber(name.replace(/days$/, "day")));
  const [from = -1, to = from] = ends;
  if (ends.length > 2 || ends.includes(-1)) return [-1];
  return Array.from({ length: ((to - from + 7) % 7) + 1 }, (_, step) => (from + step) % 7);
}

function sortedSet(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}
