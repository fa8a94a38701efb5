import { UserError } from "../core/errors.ts";
import type { Run } from "../core/run.ts";
import { reminderMessage } from "../pages/messages/result.ts";
import { timeOf } from "../pages/outcome.ts";
import { findRun, isoOf, recordOf } from "../pages/receipts.ts";
import { MINUTE_MS, SECOND_MS } from "../time/units.ts";
import { chatJobOf, confirmationOf, createJob } from "./chat-jobs.ts";
import type { Answer, Request } from "./request.ts";
import { PRESS_KEPT_MS } from "./running.ts";
import { lengthOf, scheduleOf } from "./when.ts";

const USUAL_SNOOZE_MS = 10 * MINUTE_MS;

export function remind(request: Request, { when, text, channel }: { when: string; text: string; channel?: string }) {
  const draft = { schedule: scheduleOf(when, request.snapshot), message: text };
  return confirmationOf(request, createJob(request, chatJobOf(request, draft, request.id, channel)));
}

export const done = (request: Request, input: { run: string }) =>
  pressOnce(request, input.run, () => `✓ Done, by ${request.by}`);

export const snooze = (request: Request, input: { run: string; duration?: string }) =>
  pressOnce(request, input.run, (run) => {
    const { snapshot, by } = request;
    const lengthMs = lengthOf(input.duration, snapshot) ?? USUAL_SNOOZE_MS;
    const at = Math.ceil((snapshot.now + lengthMs) / SECOND_MS) * SECOND_MS;
    // The new job's id comes from the reminder and not from the press, so a crash cannot let it be snoozed twice.
    createJob(request, chatJobOf(request, { schedule: isoOf(at), message: run.text }, `snooze ${run.id}`));
    return `💤 Snoozed until ${timeOf(at, snapshot)}, by ${by}`;
  });

/** Only the first press on a reminder acts. Every press rewrites the message to show what that one did. */
function pressOnce({ core, snapshot }: Request, typed: string, press: (run: Run) => string): Answer {
  const { keys, runs } = core.ledger;
  const run = findRun(snapshot, recordOf(typed).runId ?? 0);
  const isReminder = snapshot.ledger.deliveriesOf(run.id).some(({ kind }) => kind === "reminder");
  if (!isReminder) throw new UserError(`Run ${run.id} is not a reminder.`);
  const key = `reminder:${run.id}`;
  const note = keys.get(key, snapshot.now) ?? press(run);
  keys.set(key, note, snapshot.now + PRESS_KEPT_MS);
  const { title, blocks } = reminderMessage(run, runs.card(run), { ...snapshot, now: run.finishedAt ?? snapshot.now });
  return { page: () => ({ title, blocks: [...blocks, { note }] }), replace: true };
}
