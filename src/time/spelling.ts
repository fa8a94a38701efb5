// People have many ways to say one time. These rules rewrite them into the few that chrono and our grammar read.
import { MONTH, WEEKDAY } from "./calendar-words.ts";

const SMALL_NUMBERS =
  "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
export const NUMBER_WORD = [...SMALL_NUMBERS, ...TENS].join("|");

const NUMBER = new RegExp(
  String.raw`\b(?:(${TENS.join("|")})(?:[ -](${SMALL_NUMBERS.slice(0, 9).join("|")}))?|(${SMALL_NUMBERS.join("|")}))\b` +
    // "twenty-first" is a day of the month, which chrono reads as it is.
    String.raw`(?![ -](?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)\b)`,
  "g",
);
const UNIT = "(minute|hour|day|week)s?";
const HOUR = String.raw`(\d\d?|noon|midnight)(?![:.]?\d)( ?[ap]m\b)?`;

type Rule = [RegExp, string | ((...match: string[]) => string)];

const RULES: Rule[] = [
  [/(?<=[\d ])([ap])\.m\b\.?/g, "$1m"],
  [/\b(?:tomm?orr?ow|tmrw?|tmw)\b/g, "tomorrow"],
  [/\btonite\b/g, "tonight"],
  [/\bweds\b/g, "wed"],
  [/\beveryday\b/g, "every day"],
  [/(?:^| )@ ?/g, " at "],
  [/(?<=\b(?:in|at|within|after) )(?:(?:around|about|roughly|approximately) |~ ?)/g, ""],
  [/\b(?:around|about) (?=noon|midnight|\d\d?(?:$|[:.]\d\d| ?[ap]m| o))/g, "at "],
  [/(?<=\d|[ap]m|noon) ?(?:-?ish|sharp)\b/g, ""],
  [/\b(?:12 ?(?:noon|midday)|midday|lunch ?time)\b/g, "noon"],
  [/\b12 midnight\b/g, "midnight"],
  [/\b(?:at )?(\d\d?) ?o['’]? ?clock\b/g, "at $1"],
  [/\bat ([01]?\d|2[0-3])([0-5]\d)(?: ?h(?:rs|ours)?)?\b(?![-/.]\d)/g, "at $1:$2"],
  [/\bat (\d\d?)h([0-5]\d)?\b/g, (_, hour, minute = "00") => `at ${hour}:${minute}`],
  [/\bat (\d\d?) ([0-5]\d)(?=$| ?[ap]m\b)/g, "at $1:$2"],
  [/\b(?:a )?(?:fortnight)\b/g, "2 weeks"],
  [/\b(?:a )?couple (?:of )?/g, "2 "],
  [/\b(?:a |(\d) )?quarters? (?:of )?an hour\b/g, (_, quarters = "1") => `${15 * Number(quarters)} minutes`],
  [new RegExp(String.raw`\b(an?|\d+) ${UNIT} and a half\b`, "g"), (_, count, unit) => andAHalf(count, unit)],
  [new RegExp(String.raw`\b(\d+) and a half ${UNIT}`, "g"), (_, count, unit) => andAHalf(count, unit)],
  [new RegExp(String.raw`\b(?:a )?half[ -](?:an? )?${UNIT}`, "g"), "0.5 $1s"],
  [/\ban? (second|sec|minute|min|hour|hr|day|week|month|year)\b/g, "1 $1"],
  [/(?<=(?:second|minute|hour|day|week|month|year)s?)['’]?s? time\b/g, ""],
  [
    new RegExp(
      String.raw`(?:\bat )?\b(?:a )?(half|quarter|(?:5|10|20|25)(?= past)|(?<=at )(?:5|10|20|25)(?= to \d\d?$))(?: minutes)? (past|to) ${HOUR}`,
      "g",
    ),
    minutesFromHour,
  ],
  [/\b(?:the )?day after tomorrow\b/g, "2 days after today"],
  [
    /\b(?:the )?(day|week) (before|after) (?!next)/g,
    (all, unit, side) => (all.startsWith("the") ? `1 ${unit} ${side} ` : all),
  ],
  [/\b(?:the )?week after next\b/g, "in 2 weeks"],
  [/\b(?:(?:at|on|over) )?the weekend\b/g, "this weekend"],
  [/\b(?:this |the )?(?:coming|upcoming) /g, "this "],
  [new RegExp(String.raw`\b(${MONTH}|${WEEKDAY})\.(?= |,|$)`, "g"), "$1"],
  [new RegExp(String.raw`\b(${MONTH}) the (?=\d)`, "g"), "$1 "],
];

/** The same words in lower case with single spaces, with numbers as digits and idioms spelled out. */
export function standardSpelling(words: string): string {
  let text = words.toLowerCase().replace(/\s+/g, " ").replace(NUMBER, toDigits);
  for (const [pattern, rewrite] of RULES) {
    text = typeof rewrite === "string" ? text.replace(pattern, rewrite) : text.replace(pattern, rewrite);
  }
  return text.trim();
}

function toDigits(_: string, tens = "", ones = "", small = ""): string {
  return String((tens ? 10 * (TENS.indexOf(tens) + 2) : 0) + SMALL_NUMBERS.indexOf(ones || small) + 1);
}

function andAHalf(count = "", unit = ""): string {
  return `${Number(count) || 1}.5 ${unit}s`;
}

/** "half past 6" becomes "at 6:30". Whether that is morning or evening stays as open as it was. */
function minutesFromHour(_: string, amount = "", side = "", named = "", suffix = ""): string {
  const minutes = { half: 30, quarter: 15 }[amount] ?? Number(amount);
  const hour = Number(named) || 12;
  const half = { noon: "pm", midnight: "am" }[named] ?? suffix.trim();
  if (side === "past") return `at ${hour}:${String(minutes).padStart(2, "0")}${half}`;
  const earlierHalf = hour === 12 ? { am: "pm", pm: "am" }[half] : half;
  return `at ${hour - 1 || 12}:${60 - minutes}${earlierHalf ?? ""}`;
}
