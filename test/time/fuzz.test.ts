import fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import { describeSchedule } from "../../src/time/describe.ts";
import { parseDuration } from "../../src/time/duration.ts";
import { parseSchedule } from "../../src/time/parse-schedule.ts";
import { parseQuietHours } from "../../src/time/quiet-hours.ts";
import { readReminder, soleReading } from "../../src/time/reminder.ts";
import { nextSlot } from "../../src/time/slots.ts";
import { parseZone } from "../../src/time/zone.ts";

const parseReminder = (message, context) => soleReading(readReminder(message, context), context);

const now = Date.parse("2027-03-13T12:00Z");
const zone = "America/New_York";

const oneOf = (words) => fc.constantFrom(...words.split(" "));
const joined = (piece, glue, minLength, maxLength) =>
  fc.array(piece, { minLength, maxLength }).map((pieces) => pieces.join(glue));
const word = oneOf(
  "every other until for from last weeks days half past morning night 3/4 daily monthly yearly on at in me to and the next today tomorrow tonight mon fri-mon feb 0 9 31 31st 9am 2:30 25:61 90m 2d months 2027-03-14 9999-12-31 0000-00-00 Z +14 - , tea constructor @daily",
);
const field = fc.oneof(
  oneOf("* 1 */2"),
  oneOf("* 2 1-5"),
  joined(oneOf("* 0 1 7 31 60 / - , L W # ? mon sun feb"), "", 1, 4),
);
const texts = fc.oneof(
  fc.string({ unit: "binary" }),
  joined(word, " ", 1, 6),
  joined(word, "", 1, 4),
  joined(field, " ", 5, 6),
);

const checks = {
  duration: (text) => Number.isSafeInteger(parseDuration(text)),
  zone: (text) => parseZone(text) !== "",
  "quiet hours": (text) => parseQuietHours(text).toMinute < 1440,
  schedule(text) {
    const schedule = parseSchedule(text, zone);
    const isPlanned = schedule.kind === "once" || "until" in schedule || nextSlot(schedule, now) > now;
    return isPlanned && !/undefined|NaN/.test(describeSchedule(schedule));
  },
  reminder(words) {
    const { schedule, text } = parseReminder(words, { now, zone });
    // What was accepted must be read back, so a refusal from here on is a fault.
    expect(() => parseSchedule(schedule, zone)).not.toThrow();
    return text.split(" ").every((word) => words.includes(word)) && nextSlot(parseSchedule(schedule, zone), now) > now;
  },
};

function isSoundOrRefused(check, text) {
  try {
    return check(text);
  } catch (error) {
    if (error instanceof UserError) return error.message.length < 800;
    throw error;
  }
}

test.each(Object.entries(checks))("any %s is read soundly or refused", (_, check) => {
  fc.assert(
    fc.property(texts, (text) => isSoundOrRefused(check, text)),
    { seed: 1, numRuns: 2000 },
  );
});

test.each(Object.entries(checks))("a huge %s is read soundly or refused", (_, check) => {
  for (const piece of ["1", " ", "1,", "9am ", "a"]) {
    expect(isSoundOrRefused(check, `daily at ${piece.repeat(200_000)}!`)).toBe(true);
  }
});
