import { expect, test } from "vitest";
import { parseReminder } from "../../src/time/reminder.ts";

// A Wednesday, 09:00 in Berlin.
const context = { now: Date.parse("2027-01-06T08:00Z"), zone: "Europe/Berlin" };

test.each([
  ["in 5s hello", "2027-01-06T08:00:05Z", "hello"],
  ["20m tea", "2027-01-06T08:20:00Z", "tea"],
  ["in half an hour 10:00 stand-up", "2027-01-06T08:30:00Z", "10:00 stand-up"],
  ["me tomorrow 9am call mum", "2027-01-07T08:00:00Z", "call mum"],
  ["me to call mum at 5pm", "2027-01-06T16:00:00Z", "call mum"],
  ["tomorrow call mum at 5pm", "2027-01-07T16:00:00Z", "call mum"],
  ["tomorrow 15 push-ups", "2027-01-07T08:00:00Z", "15 push-ups"],
  ["8:00 tea", "2027-01-07T07:00:00Z", "tea"],
  ["tonight at 9 film", "2027-01-06T20:00:00Z", "film"],
  ["friday 18:00 bins", "2027-01-08T17:00:00Z", "bins"],
  ["friday at midnight bins", "2027-01-08T23:00:00Z", "bins"],
  ["wednesday 8am bins", "2027-01-13T07:00:00Z", "bins"],
  ["sun cream at 5pm", "2027-01-06T16:00:00Z", "sun cream"],
  ["this is it in 5m", "2027-01-06T08:05:00Z", "this is it"],
  ["at 5pm prepare for tomorrow", "2027-01-06T16:00:00Z", "prepare for tomorrow"],
  ["in 20m book a table for friday at 7pm", "2027-01-06T08:20:00Z", "book a table for friday at 7pm"],
  ["on the 5th rent", "2027-02-05T08:00:00Z", "rent"],
  ["sat 3 jul 9am swim", "2027-07-03T07:00:00Z", "swim"],
  ["in 3 months renew", "2027-04-06T07:00:00Z", "renew"],
  ["2027-03-01 09:00 dentist", "2027-03-01T08:00:00Z", "dentist"],
  ["2027/03/01 09:00 dentist", "2027-03-01T08:00:00Z", "dentist"],
  ["in 1h Buy:\n  2*3  <Eggs> ${X} 🥚", "2027-01-06T09:00:00Z", "Buy:\n  2*3  <Eggs> ${X} 🥚"],
  ["daily at 13:00 pills", "daily at 13:00", "pills"],
  ["every 2h stretch", "every 2h", "stretch"],
  ["every friday bins", "every friday at 9:00", "bins"],
  ["me to take pills every day at 8am", "every day at 8am", "take pills"],
])("reads %j", (words, schedule, text) => expect(parseReminder(words, context)).toEqual({ schedule, text }));

test.each([
  ["today 8:00 tea", 'Did you mean "tomorrow 08:00"?'],
  ["2026-03-01 09:00 tea", "not in the future"],
  ["30 feb tea", "not on the calendar"],
  ["call mum at 5", "5am or 5pm"],
  ["tomorrow 25:00 tea", "not a time of day"],
  ["9am UTC stand-up", "more about the time"],
  ["every 2 days at 9:00 water", "more about the time"],
  ["bins every other friday", "does not say when"],
  ["in 5m", "not what"],
  ["tea", "does not say when"],
  ["", "Say when and what"],
])("refuses %j", (words, cause) => expect(() => parseReminder(words, context)).toThrow(cause));
