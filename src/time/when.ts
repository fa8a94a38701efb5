// Turns the words that say when a reminder is due into schedules, as text that `parseSchedule` reads.
import { UserError } from "../core/errors.ts";
import {
  lacksHalfOfDay,
  PART_OF_DAY,
  PARTS_OF_DAY,
  shortMonth,
  shortWeekday,
  USUAL_TIME_MS,
  WEEKDAY,
} from "./calendar-words.ts";
import { describeBounds } from "./describe.ts";
import { formatTime, formatTimeOfDay } from "./format.ts";
import { type Context, readMoment } from "./moment.ts";
import { namesDays, readPhrase, splitBounds, TIMES } from "./parse-phrase.ts";
import { refusal } from "./refusal.ts";
import type { Repeating } from "./schedule.ts";
import { anchorSchedule, comingSlots } from "./slots.ts";
import { standardSpelling } from "./spelling.ts";
import { DAY_MS, HOUR_MS, SECOND_MS } from "./units.ts";
import { fromWall, startOfDay, toWall } from "./wall-clock.ts";

export interface When {
  /** One for each way to read the words. Empty when they cannot be used, and `problem` says why. */
  schedules: string[];
  problem?: UserError;
  repeats?: boolean;
  /** The words leave the time open, so even a single schedule is only a suggestion. */
  isVague?: boolean;
}

/** Without one of these, "friday" and "weekend" happen once. */
export const REPEATS = new RegExp(
  String.raw`\b(?:every|each|(?:hour|dai|week|fortnight|month|year|annual)ly|(?:[a-z]+day|weekend|${PART_OF_DAY})s|of the month)\b|` +
    String.raw`\b${WEEKDAY}(?:[ ,&/–-]+|,? and | to | through )${WEEKDAY}\b`,
);
const WEEKDAY_RANGE = new RegExp(`^(?:from )?${WEEKDAY}(?: ?[–-] ?| to )${WEEKDAY}$`);
const OPEN_PERIOD = /(?:\bevery (?:other |\d+ )?(week|month|year)s?|\b(week|fortnight|month|year|annual)ly)\b(?! on)/;
const LATEST_YEAR = 2999;

/** Undefined unless all of the words say when. */
export function readWhen(typed: string, context: Context): When | undefined {
  const words = standardSpelling(typed);
  try {
    const repeating = REPEATS.test(words) ? readRepeating(words, context) : undefined;
    if (!repeating) return /\b(?:every|each)\b/.test(words) ? undefined : readOnce(words, context);
    // "friday to monday" is a stretch of days as often as it is a weekly rule.
    const once = WEEKDAY_RANGE.test(words) ? (readOnce(words, context)?.schedules ?? []) : [];
    return { schedules: [...once, ...repeating], repeats: true };
  } catch (problem) {
    if (problem instanceof UserError) return { schedules: [], problem };
    throw problem;
  }
}

function readOnce(words: string, context: Context): When | undefined {
  const { now, zone } = context;
  const moments = readMoment(words, context, USUAL_TIME_MS);
  const last = moments?.at(-1);
  if (!moments || !last) return undefined;
  if (last.at >= Date.UTC(LATEST_YEAR, 0)) throw refusal(words, "is too far away.");
  const scheduleOf = (at: number) => new Date(at).toISOString().replace(".000", "");
  const ahead = moments.map(({ at }) => at).filter((at) => at > now);
  if (ahead.length > 0) return { schedules: ahead.map(scheduleOf) };
  const today = startOfDay(toWall(now, zone));
  if (last.at < fromWall(today, zone))
    throw refusal(words, `is not in the future: it was ${formatTime(last.at, zone, now)}.`);
  if (last.at === now) throw refusal(words, "is not in the future. Write it like: in 20m, or tomorrow 9am");
  const laterToday = [12 * HOUR_MS, ...Object.values(PARTS_OF_DAY)]
    .map((ms) => fromWall(today + ms, zone))
    .filter((at) => at > now);
  if (last.isWholeDay && laterToday.length > 0) return { schedules: laterToday.map(scheduleOf), isVague: true };
  const time = formatTimeOfDay(toWall(last.at, zone));
  throw refusal(words, `has already passed in ${zone}. Did you mean "tomorrow ${time}"?`);
}

function readRepeating(words: string, context: Context): string[] | undefined {
  const { rule, from, until } = splitBounds(moveTimeBeforeBounds(words));
  const bounds = `${from ? ` from ${from}` : ""}${until ? ` until ${until}` : ""}`.replace("until for ", "for ");
  const firstDay = (from && readMoment(from, context, DAY_MS - SECOND_MS)?.[0]?.at) || context.now;
  const schedules = rulesOf(rule, toWall(firstDay, context.zone)).flatMap((complete) => {
    const schedule = readPhrase(complete + bounds, context.zone);
    if (!schedule) return [];
    const slots = comingSlots(schedule, context.now, 2);
    // In "stretch every day for 10 minutes", the length belongs to the text.
    if (slots.length < 2 && /^for .*(?:\d[smh]|sec|min|hour|hr)/.test(until ?? "")) return [];
    if (slots.length === 0) throw refusal(words, "ends before its first time.");
    // The stored words must mean the same on every later day, so "until friday" becomes a date.
    return [complete + describeBounds(anchorSchedule(schedule, context.now) as Repeating)];
  });
  return schedules.length > 0 ? schedules : undefined;
}

/** "daily until friday at 9am" runs at 9am, unless the rule has a time of its own. */
function moveTimeBeforeBounds(words: string): string {
  const { rule } = splitBounds(words);
  const [time] = new RegExp(` at ${TIMES}$`).exec(words.slice(rule.length)) ?? [];
  const lacksTime = namesDays(rule) || OPEN_PERIOD.test(rule);
  return time && lacksTime && !/ at /.test(rule) ? rule + time + words.slice(rule.length, -time.length) : words;
}

/** Each complete rule that the words can mean. A missing day is that of `firstDay`, and a missing time is 9:00. */
function rulesOf(typed: string, firstDay: number): string[] {
  // In "daily 15 push-ups" the number is not an hour.
  if (/^\d+ (?![ap]m|in the|at night)|(?:day|days|ly|ning|night|noon) \d+$/.test(typed)) return [];
  const rule = typed
    .replace(new RegExp(`^(.*?)(?:on )?\\b(${WEEKDAY}) (.*every (?:other )?\\2)\\b`), "$1$3")
    .replace(/^from /, "");
  const [, nth, weekday] =
    new RegExp(`\\bevery (second|2nd|third|3rd|fourth|4th) (${WEEKDAY})\\b(?! of| in)`).exec(rule) ?? [];
  if (nth) {
    const weeks = Number.parseInt(nth, 10) || ["second", "third", "fourth"].indexOf(nth) + 2;
    const meanings = [`every ${weeks} weeks on ${weekday}`, `every month on the ${nth} ${weekday}`];
    return meanings.flatMap((meaning) => rulesOf(rule.replace(`every ${nth} ${weekday}`, meaning), firstDay));
  }
  const date = new Date(firstDay);
  const withDay = rule.replace(OPEN_PERIOD, (period, unit, adverb) => {
    const isInterval = /^every \d+ weeks?$/.test(rule);
    if (isInterval || new RegExp(`\\b${WEEKDAY}s?\\b|\\bof\\b|\\d(?:st|nd|rd|th)|\\bon\\b`).test(rule)) return period;
    if (/week|fortnight/.test(unit ?? adverb)) return `${period} on ${shortWeekday(date.getUTCDay()).toLowerCase()}`;
    const month = (unit ?? adverb) === "month" ? "" : ` ${shortMonth(date.getUTCMonth() + 1).toLowerCase()}`;
    return `${period} on ${date.getUTCDate()}${month}`;
  });
  if (namesDays(withDay) && !/^every \d+ days?$/.test(withDay)) return [`${withDay} at 9:00`];
  const times = new RegExp(`(?<=\\bat |^| (?=\\d\\d?:))${TIMES}(?![\\w:])`).exec(withDay)?.[0] ?? "";
  const isOpen = times.match(/[\d:.]+(?: ?[ap]m)?/g)?.every((time) => lacksHalfOfDay(time) || time === "12");
  if (!isOpen || new RegExp(PART_OF_DAY).test(withDay)) return [withDay];
  const halves = times === "12" ? ["pm"] : ["am", "pm"];
  return halves.map((half) =>
    withDay.replace(new RegExp(`(?<=\\bat |^| (?=\\d\\d?:))${times}`), times.replace(/[\d:.]+/g, `$&${half}`)),
  );
}
