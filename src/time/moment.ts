// One moment in everyday words: "in 20m", "tomorrow 9am", "at 18:00 on friday". All words are in lower case.
import { parseTimeOfDay, readDayOfYear, readFullDate, startOfDate, TIME, weekdayNumber } from "./calendar-words.ts";
import { readDuration } from "./duration.ts";
import { formatTimeOfDay } from "./format.ts";
import { readInstant } from "./parse-schedule.ts";
import { refusal } from "./refusal.ts";
import { DAY_MS } from "./units.ts";
import { fromWall, startOfDay, toWall } from "./wall-clock.ts";

/** Works out the moment from now. Apart from reading, so that words can be tried without being judged. */
export type Moment = (now: number, zone: string) => number;

/** The days that some words may mean, earliest first, as wall times. */
type Days = (today: number) => (number | undefined)[];

export const USUAL_TIME = "9:00";
const PARTS_OF_DAY: Record<string, string> = {
  morning: USUAL_TIME,
  afternoon: "15:00",
  evening: "18:00",
  night: "20:00",
};

/** A bare number is a time only after "at": "tomorrow 15 push-ups" names none. */
const CLOCK = String.raw`(?:at |by |(?!\d+(?: (?![ap]\.?m\b)|$)))(?<time>${TIME})`;
const DAY = `(?<day>.+?)(?: (?<part>${Object.keys(PARTS_OF_DAY).join("|")}))?`;
const SHAPES = [`${DAY},? ${CLOCK}`, `${CLOCK},? ${DAY}`, CLOCK, DAY].map((shape) => new RegExp(`^${shape}$`));

export function readMoment(words: string): Moment | undefined {
  const spelled = words
    .replace(/\bhalf an hour$/, "30m")
    .replace(/^in an? /, "in 1 ")
    .replace(/\btonight\b/, "today night")
    .replace(/\bthis (?=morning|afternoon|evening)/, "today ");
  const waitMs = readDuration(spelled.replace(/^(in|after) /, ""));
  if (waitMs !== undefined) return (now) => now + waitMs;
  if (/^\d{4}-/.test(words) && !/ \d+$/.test(words) && readInstant(words, "UTC") !== undefined) {
    return (now, zone) => readInstant(words, zone) ?? now;
  }
  for (const shape of SHAPES) {
    const { day, part, time } = shape.exec(spelled)?.groups ?? {};
    const days = day === undefined ? time && todayOrTomorrow : readDays(day.replace(/^(on|by) /, ""));
    if (days) return (now, zone) => firstAhead(days, timeMs(time, part, day), words, now, zone);
  }
  return undefined;
}

function timeMs(time: string | undefined, part = "", day?: string): number {
  if (time === undefined) return parseTimeOfDay(PARTS_OF_DAY[part] ?? USUAL_TIME);
  // "Friday at midnight" is the end of Friday, and "tonight at 1am" is tomorrow's date.
  if (day && (time === "midnight" || (part === "night" && /^(12|[1-5])([:.]\d\d)? ?a|^0[0-5]?\b/.test(time)))) {
    return DAY_MS + parseTimeOfDay(time);
  }
  const lacksHalf = part !== "" && /^([1-9]|1[01])([:.]\d\d)?$/.test(time);
  return parseTimeOfDay(lacksHalf ? time + (part === "morning" ? "am" : "pm") : time);
}

function firstAhead(days: Days, sinceMidnightMs: number, words: string, now: number, zone: string): number {
  const today = startOfDay(toWall(now, zone));
  const dates = days(today).filter((date) => date !== undefined);
  if (dates.length === 0) throw refusal(words, "is not on the calendar. Write a date like 3 mar or 2027-03-31.");
  const moments = dates.map((date) => fromWall(date + sinceMidnightMs, zone));
  const ahead = moments.find((at) => at > now);
  if (ahead === undefined && dates[0] === today) {
    const time = formatTimeOfDay(sinceMidnightMs);
    throw refusal(words, `has already passed in ${zone}. Did you mean "tomorrow ${time}"?`);
  }
  return ahead ?? Math.max(...moments);
}

const todayOrTomorrow: Days = (today) => [today, today + DAY_MS];

function readDays(words: string): Days | undefined {
  if (words === "today") return (today) => [today];
  if (/^(tomm?orr?ow|tmrw?)$/.test(words)) return (today) => [today + DAY_MS];
  if (/^(the )?day after tomorrow$/.test(words)) return (today) => [today + 2 * DAY_MS];
  return readDaysAhead(words) ?? readWeekday(words) ?? readDayOfMonth(words) ?? readDate(words);
}

function readDaysAhead(words: string): Days | undefined {
  const [, amount, unit] = /^in (\d{1,3}) ?(d|days?|w|weeks?|months?|years?)$/.exec(words) ?? [];
  if (unit === undefined) return undefined;
  if (/^[dw]/.test(unit)) return (today) => [today + Number(amount) * (unit[0] === "w" ? 7 : 1) * DAY_MS];
  return (today) => {
    const date = new Date(today);
    const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + Number(amount) * (unit[0] === "y" ? 12 : 1)];
    // A month after 31 January is the last day of February.
    return [Math.min(Date.UTC(year, month, date.getUTCDate()), Date.UTC(year, month + 1, 0))];
  };
}

function readWeekday(words: string): Days | undefined {
  const weekday = weekdayNumber(words.replace(/^(this|next) /, ""));
  if (weekday < 0) return undefined;
  return (today) => {
    const first = today + ((weekday - new Date(today).getUTCDay() + 7) % 7) * DAY_MS;
    return [first, first + 7 * DAY_MS].filter((day) => day > today || !words.startsWith("next"));
  };
}

function readDayOfMonth(words: string): Days | undefined {
  const day = /^the (\d\d?)(?:st|nd|rd|th)$/.exec(words)?.[1];
  if (day === undefined) return undefined;
  return (today) =>
    Array.from({ length: 63 }, (_, ahead) => today + ahead * DAY_MS).filter(
      (date) => new Date(date).getUTCDate() === Number(day),
    );
}

function readDate(words: string): Days | undefined {
  const bare = words.replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /, "");
  const full = readFullDate(bare);
  if (full) return () => [startOfDate(...full)];
  const date = readDayOfYear(bare);
  if (!date) return undefined;
  return (today) => {
    // Today's date means today, even when the time has passed. 29 February can be four years off.
    const years = [0, 1, 2, 3, 4].map((ahead) => new Date(today).getUTCFullYear() + ahead);
    const dates = years.map((candidate) => startOfDate(candidate, date.month, date.day));
    return dates.includes(today) ? [today] : dates;
  };
}
