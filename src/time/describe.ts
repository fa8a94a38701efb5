import { createRequire } from "node:module";
import { shortMonth, shortWeekday, WEEKDAYS } from "./calendar-words.ts";
import { type Cron, readCron, timeOfDay, timesPerDay } from "./cron.ts";
import { formatTimeOfDay } from "./format.ts";
import { remember } from "./remember.ts";
import type { Schedule } from "./schedule.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./units.ts";
import { toWall } from "./wall-clock.ts";

const MOST_LISTED_TIMES = 6;

/** The schedule in plain words, with its zone where that matters. */
export function describeSchedule(schedule: Schedule | undefined): string {
  switch (schedule?.kind) {
    case undefined:
      return "only when asked";
    case "reboot":
      return "once after each boot";
    case "interval":
      return `every ${exactLength(schedule.everyMs)}`;
    case "once": {
      const wall = new Date(toWall(schedule.at, schedule.zone));
      const date = `${wall.getUTCDate()} ${shortMonth(wall.getUTCMonth() + 1)} ${wall.getUTCFullYear()}`;
      return `once, on ${date} at ${formatTimeOfDay(wall.getTime())} (${schedule.zone})`;
    }
    case "cron": {
      const { patterns, zone } = schedule;
      const words = () => daysAndTimes(patterns.map(readCron)) ?? patterns.map(anyPattern).join("; ");
      return rhythm(patterns.join(";")) ?? `${words()} (${zone})`;
    }
  }
}

/** In the largest unit that loses nothing: "90m", "36h". */
function exactLength(ms: number): string {
  if (ms % DAY_MS === 0) return `${ms / DAY_MS}d`;
  if (ms % HOUR_MS === 0) return `${ms / HOUR_MS}h`;
  return ms % MINUTE_MS === 0 ? `${ms / MINUTE_MS}m` : `${ms / SECOND_MS}s`;
}

/** Words for a pattern that is evenly spaced within every hour, and so alike in every zone. */
function rhythm(pattern: string): string | undefined {
  if (pattern === "0 * * * *") return "hourly";
  const match = /^\*(?:\/(\d+))?( \*)?(?: \*){4}$/.exec(pattern);
  const step = Number(match?.[1] ?? 1);
  if (!match || 60 % step !== 0) return undefined;
  const unit = match[2] ? "second" : "minute";
  return step === 1 ? `every ${unit}` : `every ${step} ${unit}s`;
}

function daysAndTimes(crons: Cron[]): string | undefined {
  const [first] = crons;
  const days = first && describeDays(first.dates);
  if (!days) return undefined;
  if (crons.length === 1 && timesPerDay(first) > MOST_LISTED_TIMES) {
    const isHourly = first.hours.length === 24 && timesPerDay(first) <= 24 * MOST_LISTED_TIMES;
    if (!isHourly || days !== "daily" || first.seconds.join() !== "0") return undefined;
    return `hourly at ${inWords(first.minutes.map((minute) => formatTimeOfDay(minute * MINUTE_MS).slice(2)))}`;
  }
  const times = crons.flatMap((cron) => Array.from({ length: timesPerDay(cron) }, (_, i) => timeOfDay(cron, i)));
  return `${days} at ${inWords(times.map(formatTimeOfDay).sort())}`;
}

function describeDays(dates: string): string | undefined {
  if (dates === "* * *") return "daily";
  if (/^\* \* [\d,-]+$/.test(dates)) return describeWeekdays(dates);
  const monthly = /^((?:\d+,)*(?:\d+|l)) \* \*$/.exec(dates)?.[1];
  if (monthly) return `monthly on the ${inWords(monthly.split(",").map(dayOfMonth))}`;
  const [, day, month] = /^(\d+) (\d+) \*$/.exec(dates) ?? [];
  return day && `yearly on ${Number(day)} ${shortMonth(Number(month))}`;
}

function describeWeekdays(dates: string): string {
  const { firstDayFrom } = readCron(`0 0 ${dates}`);
  const aSunday = 3 * DAY_MS;
  const days = [1, 2, 3, 4, 5, 6, 0].filter((day) => firstDayFrom(aSunday + day * DAY_MS) === aSunday + day * DAY_MS);
  if (days.length === 7) return "daily";
  if (days.join("") === "12345") return "weekdays";
  if (days.join("") === "60") return "weekends";
  return `every ${inWords(days.map((day) => (days.length === 1 ? (WEEKDAYS[day] ?? "") : shortWeekday(day))))}`;
}

function dayOfMonth(field: string): string {
  if (field === "l") return "last day";
  const day = Number(field);
  return `${day}${(day < 11 || day > 13 ? ["th", "st", "nd", "rd"][day % 10] : undefined) ?? "th"}`;
}

function inWords(items: string[]): string {
  return items.join(", ").replace(/, ([^,]+)$/, " and $1");
}

const anyPattern = remember(1000, (pattern: string): string => {
  const cronstrue: typeof import("cronstrue").default = createRequire(import.meta.url)("cronstrue");
  const [day = "", , weekday = ""] = readCron(pattern).dates.split(" ");
  try {
    const words = cronstrue.toString(pattern.toUpperCase(), {
      use24HourTimeFormat: true,
      logicalAndDayFields: day.startsWith("*") || weekday.startsWith("*"),
    });
    return words.charAt(0).toLowerCase() + words.slice(1);
  } catch {
    // cronstrue reads a little less than croner does.
    return `cron ${pattern}`;
  }
});
