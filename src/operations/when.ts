import { UserError } from "../core/errors.ts";
import type { LocalNow } from "../pages/outcome.ts";
import { parseDuration } from "../time/duration.ts";
import { parseReminder } from "../time/reminder.ts";

const NAMES_A_TIME = /\d[:.]\d|\d ?[ap]\.?m|\bat \d|^\d+$|noon|night|morning|evening|midday/i;

export function remindFromWords(words: string, { now, timezone }: LocalNow) {
  const { schedule, text } = parseReminder(words, { now, zone: timezone });
  return { when: schedule, text };
}

/** The schedule for words that say only when. One moment is given as an ISO time. */
export function scheduleOf(when: string, moment: LocalNow): string {
  // With a stand-in for the text, nothing in the real one can be taken for a time.
  const read = remindFromWords(`${when} …`, moment);
  if (read.text === "…") return read.when;
  throw new UserError(`"${when}" is not a time.`, { fix: 'Write it like "tomorrow 9am".' });
}

/**
 * Milliseconds in "2d", "for 2 days" or "until 7am". No words mean no end. `timeOfDay` completes a day that is given
 * without a time.
 */
export function lengthOf(words: string | undefined, moment: LocalNow, timeOfDay = "9:00"): number | undefined {
  if (words === undefined) return undefined;
  const end = /^(?:until|till)\s+(.+)/is.exec(words)?.[1];
  if (end === undefined) {
    const lengthMs = parseDuration(words.replace(/^for\s+/i, ""));
    if (lengthMs > 0) return lengthMs;
    throw new UserError("Give a length above zero, such as 2h.");
  }
  const schedule = scheduleOf(NAMES_A_TIME.test(end) ? end : `${end} at ${timeOfDay}`, moment);
  if (/^\d{4}-/.test(schedule)) return Date.parse(schedule) - moment.now;
  throw new UserError(`"${end}" is not one moment.`, { fix: 'Write it like "until 7am" or "until monday".' });
}
