import { UserError } from "../core/errors.ts";
import { readMoment, USUAL_TIME } from "./moment.ts";
import { namesDays, readPhrase } from "./parse-phrase.ts";
import { parseSchedule } from "./parse-schedule.ts";
import { refusal } from "./refusal.ts";

/** The time is looked for in this many characters at either end. */
const LONGEST_WHEN = 120;
const EXAMPLES = "Write it like: /remind in 20m tea, /remind tomorrow 9am call mum, or /remind daily at 13:00 pills";

/** Alone, these begin "sun cream" more often than they name a day. */
const ALSO_A_WORD = /^(sun|sat|wed|the \w+)$/;
const IS_SHORT_WAIT = /^(in )?([\d.]+|an?|half an) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)\b/;
const HAS_CLOCK = /\d[:.]\d\d|\d ?[ap]\.?m\b|\bat \d|noon\b|midday|midnight/;
/** A text that starts or ends so holds a piece of the time, and the rest alone would be misread. */
const STARTS_WITH_TIME =
  /^(?:(?:at|from|until|between) \d|\d\d?(?::\d\d| ?[ap]m\b)|(?:utc|gmt|[cemp][sd]t|ces?t|[bij]st|next (?:week|month))\b|(?:africa|america|asia|australia|europe|pacific)\/)/i;
const ENDS_WITH_TIME =
  /(?:^|\s)(?:every(?: \S+)?|other|last|next(?: week| month)?|at|for|about|of|from|until|after|before|\d\d?\/\d\d?(?:\/\d+)?|\d\d?\.\d\d?\.\d*|\d\d?(?:st|nd|rd|th))$/i;

interface Split {
  when: string;
  text: string;
}

/** Splits the argument of /remind into a schedule, as text that `parseSchedule` reads, and the reminder's own text. */
export function parseReminder(
  words: string,
  { now, zone }: { now: number; zone: string },
): { schedule: string; text: string } {
  const isAddressed = /^\s*me(\s|$)/i.test(words);
  const typed = words
    .trimStart()
    .slice(isAddressed ? 2 : 0)
    .trim();
  if (typed === "") throw new UserError(`Say when and what. ${EXAMPLES}`);
  const split = findWhen(typed);
  if (!split) throw refusal(typed, `does not say when. ${EXAMPLES}`);
  const { when, text } = split;
  if (text === "") throw refusal(typed, `says when, but not what. Add that, as in: /remind ${when} tea`);
  return { schedule: scheduleFor(when, now, zone), text: isAddressed ? text.replace(/^to\s+/i, "") : text };
}

/** The longest run of words that says when: at the start, else at the end, or with the day and the time apart. */
function findWhen(typed: string): Split | undefined {
  const lead = leadingSplits(typed).find(({ when }) => saysWhen(when) && !ALSO_A_WORD.test(when));
  if (!lead) return trailingSplits(typed).find(({ when }) => saysWhen(when));
  if (IS_SHORT_WAIT.test(lead.when)) return lead;
  if (STARTS_WITH_TIME.test(lead.text)) {
    throw refusal(typed, `has more about the time after "${lead.when}" than can be read. ${EXAMPLES}`);
  }
  const completed = trailingSplits(lead.text)
    .filter(({ when }) => HAS_CLOCK.test(when) !== HAS_CLOCK.test(lead.when))
    .map(({ when, text }) => ({ when: `${lead.when} ${when}`, text }));
  return completed.find(({ when }) => saysWhen(when)) ?? lead;
}

function leadingSplits(typed: string): Split[] {
  const ends = Array.from(`${typed} `.slice(0, LONGEST_WHEN).matchAll(/\S\s/g), ({ index }) => index + 1);
  return ends.reverse().map((end) => ({ when: tidy(typed.slice(0, end)), text: typed.slice(end).trimStart() }));
}

function trailingSplits(typed: string): Split[] {
  const from = Math.max(0, typed.length - LONGEST_WHEN);
  return Array.from(typed.slice(from).matchAll(/\s\S/g), ({ index }) => from + index)
    .map((start) => ({ when: tidy(typed.slice(start)), text: typed.slice(0, start).trimEnd() }))
    .filter(({ text }) => !ENDS_WITH_TIME.test(text.slice(-LONGEST_WHEN)));
}

function tidy(words: string): string {
  return words
    .trim()
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/[,.:;!]$/, "");
}

function saysWhen(words: string): boolean {
  if (readMoment(words) || namesDays(words)) return true;
  // In "daily 15 push-ups" the number is no hour.
  const hasLooseNumber = /^\d+ (?![ap]m)|(?<!\bat) \d+$/.test(words);
  return !hasLooseNumber && readPhrase(words, "UTC") !== undefined;
}

function scheduleFor(when: string, now: number, zone: string): string {
  const at = readMoment(when)?.(now, zone);
  if (at === undefined) {
    const phrase = namesDays(when) ? `${when} at ${USUAL_TIME}` : when;
    parseSchedule(phrase, zone); // Refuses "every 30 feb" now, and not when the job is loaded.
    return phrase;
  }
  if (at <= now) throw refusal(when, "is not in the future. Write it like: in 20m, or tomorrow 9am");
  return new Date(at).toISOString().replace(".000", "");
}
