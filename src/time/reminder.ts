// Splits what follows /remind into the time and the text. A reminder is set at once only when every word about
// time is accounted for. Otherwise the result carries a question, with each reading as a possible answer.
import { UserError } from "../core/errors.ts";
import { oneLine } from "../text/text.ts";
import { MONTH, ORDINALS, PART_OF_DAY, parseTimeOfDay, WEEKDAY } from "./calendar-words.ts";
import { describeSchedule } from "./describe.ts";
import { formatTime } from "./format.ts";
import type { Context } from "./moment.ts";
import { parseSchedule } from "./parse-schedule.ts";
import { refusal } from "./refusal.ts";
import { NUMBER_WORD } from "./spelling.ts";
import { readWhen, type When } from "./when.ts";

export interface Reminder {
  /** Text that `parseSchedule` reads, and that means the same on any later day. */
  schedule: string;
  text: string;
}

export interface Understanding {
  readings: [Reminder, ...Reminder[]];
  /** Present when the person has to choose a reading, or confirm the only one. */
  question?: string;
  /** Some words about time were not understood, so none of the readings may be right. */
  isPartial?: boolean;
}

/** The words hold no time that we can read. A model may still understand them. */
export class NotUnderstood extends UserError {}

/** Words `start` up to but not including `end` of the message, which together say when. */
interface Phrase extends When {
  start: number;
  end: number;
  words: string;
}

/** The time is looked for in this many words at each end of the message. */
const WORDS_SEARCHED = 30;
const LONGEST_PHRASE = 18;
const LONGEST_WHEN = 200;
const MOST_READINGS = 4;
const EXAMPLES = "Write it like: /remind in 20m tea, /remind tomorrow 9am call mum, or /remind daily at 13:00 pills";

const UNIT = "(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|wk|fortnight|month|mo|quarter|qtr|year|yr)s?";
const ZONE = "utc|gmt|[ecmp][sd]?t|[cew]es?t(?<!west|wet)|a[ecw][sd]t|nz[sd]t|jst|kst|hkt|sgt|msk";
const REGION = String.raw`(?:africa|america|asia|atlantic|australia|europe|indian|pacific)/\S+`;
/** Only runs of these words are tried as a time. That is quick, and keeps chrono from taking "eat" for a zone. */
const TIME_WORD = new RegExp(
  String.raw`^(?:[@+~-]?\.?\d\S{0,40}|[@&+–-]|(?:gmt|utc)[+-]\S+|${REGION}|:\d\d|(?:(?:${WEEKDAY}s?|${MONTH}|${NUMBER_WORD}|${UNIT}|${PART_OF_DAY}s?|${ZONE}|` +
    `${ORDINALS.join("|")}|[a-z]{3,8}(?:th|tieth)(?<=xth|nth|hth|fth|eth)|half|past|to|at|on|in|by|of|the|an?|and|from|for|after|before|within|around|about|` +
    "next|this|last|(?:up)?coming|every(?:day)?|each|other|until|till?|through|thru|starting|beginning|ending|end|over|except|but|not|roughly|" +
    "today|tonight|tonite|tomm?orr?ow|tmrw?|tmw|yesterday|now|later|ago|out|earlier|noon|midday|midnight|lunchtime|time|sharp|ish|" +
    "week(?:day|end)s?|work(?:days?|ing)|business|(?:hour|dai|week|fortnight|month|year|annual)ly|weds|few|couple|several|" +
    String.raw`[ap]\.?m|o['’]?clock|[smhdw])(?:[.,/&–'’-]+\d*|$))+)$`,
);
const SHORT_WAIT = /^in .*(?:\d ?[smh]\b|sec|min|hour|hr)/;
/** A phrase does not end with these, even where chrono would skip them. */
const LOOSE_END = /(?:^| )(?:at|on|the|by|to|of|in|and|after|before|from|for|[&@+–-])$/;
/** Phrases that are just as often ordinary words: "sun cream", "morning run", "1/2 cup", "walk for 20 minutes". */
const OFTEN_TEXT = new RegExp(
  String.raw`^(?:sun|sat|wed|${MONTH}|(?:the )?${PART_OF_DAY}|week(?:end|day)|now|(?:the )?\d+(?:st|nd|rd|th)|\d+(?:\.\d+)?|\d\d?/\d\d?|\d+ ?- ?\d+|` +
    String.raw`(?:for |the |half )?(?:an? |[\d.]+ ?|(?:${NUMBER_WORD}) )?(?:${UNIT}|[smhdw]))$|\b(?:yesterday|ago)\b|^(?:the )?(?:last|past) (?!.*month$)|^last month`,
);
/** After one of these, a time says what the reminder is about: "book a table for friday", "the 3pm meeting". */
const INTRODUCES_TEXT = /^(?:for|about|of|re|the|my|our|your|his|her|their|an?|since|until|till)$/;
/** Words beside a phrase that change its meaning. If they are left over, the time was not fully understood. */
const UNREAD_BEFORE = new RegExp(
  String.raw`(?:^| )(?:every(?: \S+)?|each|other|alternate|next|last|before|after|until|till|between|from|not|except|or|half|quarter|past|mid|early|late|` +
    String.raw`(?:end|start|beginning|middle) of(?: the)?|(?:twice|once|times)(?: an?| per)?|(?:${ORDINALS.join("|")}|\d+(?:st|nd|rd|th))(?: of)?|(?:${WEEKDAY}|${UNIT}) (?:of|in)|\d\S*[:/.]\d\S*(?: and)?)$`,
);
const UNREAD_AFTER = new RegExp(
  String.raw`^(?:(?:and|or|at|by|to|from|between|around) (?:\d|a half|${NUMBER_WORD}|(?:${WEEKDAY}|${MONTH}|tomorrow)\b)|\d\S*[:/.]\d|\d+ ?[ap]m\b|(?:the )?\d+(?:st|nd|rd|th)\b|` +
    `(?:before|after|until|till|except|excluding|but not|unless|starting|ago|every|each|(?:next|last|this) ${UNIT}|${UNIT}|${PART_OF_DAY}s|[ap]m|${ZONE}|${REGION}|` +
    String.raw`(?:at|around) (?:lunch|dinner|breakfast|bed|sun|dawn|dusk)\w*|first thing|eod|eastern|central|mountain|pacific|(?!tea|bed|nap|bath|lunch|dinner|break|screen|story|play|log|track|check|the|is|its|it\W)\S+ time|(?:twice|\d+ times))(?!\S*\w))`,
);
const UNREAD_ANYWHERE = new RegExp(
  String.raw`\b(?:(?:every|each) (?:other|few|\d+|${UNIT}|${WEEKDAY})|(?:twice|times) (?:an?|per) ${UNIT}|(?:except|but not|excluding) (?:on )?(?:${WEEKDAY}|week\w+|holiday)s?)\b`,
);

/** Reads a time and a text in any order. Throws a UserError that says why when there is no usable reading. */
export function readReminder(message: string, context: Context): Understanding {
  const isAddressed = /^\s*me(\s|$)/i.test(message);
  const typed = message
    .trimStart()
    .slice(isAddressed ? 2 : 0)
    .trim();
  if (typed === "") throw new UserError(`Say when and what. ${EXAMPLES}`);
  const tokens = [...typed.matchAll(/\S+/g)];
  const words = tokens.map(([word]) => word.toLowerCase());
  const { choices, doubt } = choosePhrases(findPhrases(words, context), words, context);
  const [best] = choices;
  if (!best) throw notUnderstood(typed, words);
  if (best.when.problem && choices.length === 1) throw best.when.problem;

  const textWithout = (phrases: Phrase[]) => {
    const cuts = phrases.flatMap(({ start, end }) => [tokens[start]?.index, tokens[end]?.index ?? typed.length]);
    const pieces = [0, ...cuts].flatMap((from, index) =>
      index % 2 ? [] : typed.slice(from, cuts[index]).trim() || [],
    );
    const text = pieces.join(" ").replace(/^[-–:] | [-–]$|,$/g, "");
    return isAddressed ? text.replace(/^to\s+/i, "") : text;
  };
  if (textWithout(best.phrases) === "") {
    throw refusal(typed, `says when, but not what. Add that, as in: /remind ${oneLine(typed, 60)} tea`);
  }
  const unread = unreadWords(best.phrases, words);
  const readings = (unread && !best.when.problem ? [best] : choices).flatMap(({ phrases, when }) =>
    when.schedules.map((schedule) => ({ schedule, text: textWithout(phrases) })),
  );
  if (unread) checkTimesOfDay(unread);
  const question = unread ? `I could not read "${oneLine(unread, 40)}" as part of the time. Is this right?` : undefined;
  return { ...understanding(readings, best.when, doubt), ...(question && { question, isPartial: true }) };
}

/** Reads a time that was given apart from its text, which is then kept whatever it says. */
export function readReminderAt(typed: string, text: string, context: Context): Understanding {
  const words = tidy(typed);
  // A number alone can only be an hour here.
  const when = typed.length > LONGEST_WHEN ? undefined : readWhen(words.replace(/^\d\d?$/, "at $&"), context);
  if (!when) {
    checkTimesOfDay(words.slice(0, LONGEST_WHEN));
    throw new NotUnderstood(
      refusal(typed, "is not a time that I can read. Write it like: in 20m, tomorrow 9am, or daily at 13:00").message,
    );
  }
  return understanding(
    when.schedules.map((schedule) => ({ schedule, text })),
    when,
    false,
  );
}

/** The one reading, for a caller that cannot ask. Otherwise throws a UserError that lists the readings. */
export function soleReading({ readings, question }: Understanding, context: Context): Reminder {
  if (!question) return readings[0];
  const lines = readings.map(
    ({ schedule, text }) =>
      `- ${nameReading(schedule, context)}: when "${schedule}"${text && `, text "${oneLine(text, 40)}"`}`,
  );
  throw new UserError([`${question} Nothing was set. Ask again with the reading that you mean:`, ...lines].join("\n"));
}

export function parseReminder(message: string, context: Context): Reminder {
  return soleReading(readReminder(message, context), context);
}

/** A reading in a few words, such as "Thu 09:00" or "daily at 21:00". */
export function nameReading(text: string, { now, zone }: Context): string {
  const schedule = parseSchedule(text, zone);
  if (schedule.kind !== "once") return describeSchedule(schedule).replace(` (${zone})`, "");
  return formatTime(schedule.at, zone, now).replace(/^\d\d:/, "today $&");
}

function understanding(all: Reminder[], { problem, isVague }: When, isDoubtful: boolean): Understanding {
  const distinct = all.filter(({ schedule }, index) => all.findIndex((other) => other.schedule === schedule) === index);
  const [first, ...others] = distinct.slice(0, MOST_READINGS);
  if (!first) throw problem ?? new UserError(`That time has passed. ${EXAMPLES}`);
  if (others.length > 0) return { readings: [first, ...others], question: "Which do you mean?" };
  const mustConfirm = isDoubtful || isVague || problem;
  return {
    readings: [first],
    ...(mustConfirm && { question: `${problem ? `${problem.message} ` : ""}Is this right?` }),
  };
}

/** The longest phrases that are understood whole, from left to right. */
function findPhrases(words: string[], context: Context): Phrase[] {
  const phrases: Phrase[] = [];
  for (let start = 0; start < words.length; start++) {
    if (start >= WORDS_SEARCHED) start = Math.max(start, words.length - WORDS_SEARCHED);
    let end = start;
    while (end < start + LONGEST_PHRASE && isTimeWord(words[end])) end++;
    for (; end > start; end--) {
      const phrase = phraseAt(words, start, end, context);
      if (!phrase) continue;
      phrases.push(phrase);
      start = end - 1;
      break;
    }
  }
  return phrases;
}

function isTimeWord(word = ""): boolean {
  return word.length < 50 && TIME_WORD.test(word.replace(/^\(|[,.:;!?)]+$/g, ""));
}

function phraseAt(words: string[], start: number, end: number, context: Context): Phrase | undefined {
  const text = tidy(words.slice(start, end).join(" "));
  if (LOOSE_END.test(text) || /^(?:[&–-]|and|to|of) |^about \D/.test(text) || /['’]s$/.test(text)) return undefined;
  // An end can stand apart from its rule, as in "daily at 9am water the plants until friday".
  const isEnd = /^(?:until|till?|starting|for) /.test(text) && readWhen(`every 1s ${text}`, context)?.repeats;
  const when = readWhen(text, context) ?? (isEnd ? { schedules: [] } : undefined);
  return when && { ...when, start, end, words: text };
}

function tidy(words: string): string {
  return words
    .trim()
    .toLowerCase()
    .replace(/[,.:;!?]{1,3}$/, "");
}

/** Some phrases taken together as the time. The rest of the message is then the text. */
interface Choice {
  phrases: Phrase[];
  when: When;
}

/** The ways to take the time out of the message, likeliest first. `doubt` means that even one way needs confirming. */
function choosePhrases(found: Phrase[], words: string[], context: Context): { choices: Choice[]; doubt: boolean } {
  const alone = (phrase: Phrase): Choice => ({ phrases: [phrase], when: phrase });
  const together = (phrases: Phrase[]): Choice | undefined => {
    const parts = phrases.map((phrase) => phrase.words);
    const when = readWhen(parts.join(" "), context) ?? readWhen(parts.toReversed().join(" "), context);
    // Two weekdays at different places in a message do not make a weekly rule.
    return when && (!when.repeats || phrases.some(({ repeats }) => repeats)) ? { phrases, when } : undefined;
  };
  const isAtEdge = ({ start, end }: Phrase) => start === 0 || end === words.length;
  const isEnd = (phrase: Phrase) => /^(?:until|till?|starting|for) /.test(phrase.words);
  const isIntroduced = ({ start }: Phrase) => INTRODUCES_TEXT.test(words[start - 1] ?? "");
  const isLeadingWait = (phrase: Phrase) =>
    phrase.start === 0 && /^\d[\d.]* ?[smhdw]/.test(phrase.words) && !/\d(st|th)/.test(phrase.words);
  const isClear = (phrase: Phrase) =>
    isLeadingWait(phrase) || !(OFTEN_TEXT.test(phrase.words) || isIntroduced(phrase) || isEnd(phrase));

  const clear = found.filter(isClear);
  const [first] = clear;
  if (!first) {
    const usable = found.filter((phrase) => phrase.schedules.length > 0 || (phrase.problem && isAtEdge(phrase)));
    const isPlain = usable.every(
      (phrase) => isAtEdge(phrase) && !isIntroduced(phrase) && /^(?!for|the |[\d.]+$).*\d/.test(phrase.words),
    );
    return { choices: usable.map(alone), doubt: !isPlain };
  }
  // Nobody who starts with "in 20m" means another time by the words that follow.
  const isShortWait = first.start === 0 && SHORT_WAIT.test(first.words);
  if (isShortWait && !clear.some((phrase) => phrase.repeats)) return { choices: [alone(first)], doubt: false };

  const ends = clear.some((phrase) => phrase.repeats) ? found.filter(isEnd) : [];
  const withEnds = ends.length > 0 ? together([...clear, ...ends].sort((a, b) => a.start - b.start)) : undefined;
  const whole = withEnds ?? (clear.length === 1 ? alone(first) : together(clear));
  if (!whole) return { choices: clear.map(alone), doubt: true };
  // "weekly report on friday" may happen once, and in "tomorrow move the call at 3pm to Ann" 3pm may be text.
  const isPlain = clear.length === 1 || (clear.every(isAtEdge) && !/^(?:week|month|year)ly$/.test(first.words));
  const others = isPlain ? neighbourReadings(whole, words, context) : clear.map(alone);
  return { choices: [whole, ...others], doubt: false };
}

/** Other readings, in which the word at the border between the time and the text belongs to the other side. */
function neighbourReadings({ phrases }: Choice, words: string[], context: Context): Choice[] {
  const [phrase, ...others] = phrases;
  if (!phrase || others.length > 0 || phrase.end === words.length) return [];
  const { start, end } = phrase;
  const choiceOf = (to: number, text: string): Choice[] => {
    const when = readWhen(text, context);
    return when ? [{ phrases: [{ ...phrase, end: to }], when }] : [];
  };
  // "5pm sun cream"
  if (/(?:\d|[ap]m|noon) (?:sun|sat|wed)$/.test(phrase.words))
    return choiceOf(end - 1, words.slice(start, end - 1).join(" "));
  const next = words[end] ?? "";
  const hasTime = /\d[:.]\d|\d ?[ap]m|\bat |noon|night|^(?:in|every) \d|^\d+[smhdw]/.test(phrase.words);
  // "tomorrow 15 push-ups"
  if (!hasTime && /^(?:\d\d?|[0-2]\d[0-5]\d)$/.test(next))
    return choiceOf(end + 1, `${phrase.words} at ${next}`).filter(({ when }) => !when.problem);
  // "5pm IST" names a zone that we do not take for granted, since its letters have other meanings.
  const isZone =
    hasTime &&
    /^[a-z]{1,4}t$/.test(next) &&
    !/^(?:eat|get|cat|pet|wet|art|west|cost|east|that|at|it|cut|put|set|let|test|post|cast|mart|wait|gift|vet)$/.test(
      next,
    );
  return isZone ? choiceOf(end + 1, `${phrase.words} ${next}`) : [];
}

/** Words about time that are beside the phrases, or anywhere in the text, and that the phrases do not include. */
function unreadWords(phrases: Phrase[], words: string[]): string | undefined {
  const isFree = (index: number) => !phrases.some(({ start, end }) => start <= index && index < end);
  const freeWords = (from: number, to: number) =>
    words
      .slice(Math.max(0, from), to)
      .filter((_, index) => isFree(Math.max(0, from) + index))
      .join(" ")
      .slice(0, 1000);
  for (const { start, end, words: own } of phrases) {
    const before = UNREAD_BEFORE.exec(freeWords(start - 3, start))?.[0];
    const following = freeWords(end, end + 3);
    // What follows "in 20m" may hold a time of day, as in "in 20m 10:00 stand-up".
    const after = UNREAD_AFTER.test(following) && !(SHORT_WAIT.test(own) && /^\d+:/.test(following));
    if (before || after) return before?.trim() ?? words.slice(end, end + 2).join(" ");
  }
  return UNREAD_ANYWHERE.exec(freeWords(0, WORDS_SEARCHED))?.[0];
}

/** Throws the exact reason when the words hold an impossible time, such as 25:00 or 14pm. */
function checkTimesOfDay(words: string): void {
  for (const [time] of words.matchAll(/(?<![\w:.+-])\d\d?(?::\d\d(?: ?[ap]m)?| ?[ap]m)\b/g)) parseTimeOfDay(time);
}

function notUnderstood(typed: string, words: string[]): UserError {
  const searched = [...words.slice(0, WORDS_SEARCHED), ...words.slice(-WORDS_SEARCHED)].join(" ").slice(0, 2000);
  checkTimesOfDay(searched);
  const mentionsTime = new RegExp(String.raw`\d|\b(?:every|until|${UNIT}|${WEEKDAY}|later|soon)\b`).test(searched);
  const reason = mentionsTime ? "has no time that I can read." : "does not say when, in English words that I know.";
  return new NotUnderstood(refusal(typed, `${reason} ${EXAMPLES}`).message);
}
