import { UserError } from "../../core/errors.ts";
import type { Run } from "../../core/run.ts";
import { act } from "../../engine/actions.ts";
import { reminderMessage } from "../../pages/messages/result.ts";
import { timeOf } from "../../pages/outcome.ts";
import { findRun, isoOf, recordOf } from "../../pages/receipts.ts";
import { parseReminder } from "../../time/reminder.ts";
import { MINUTE_MS, SECOND_MS } from "../../time/units.ts";
import { chatJobOf, confirmationOf, createJob } from "./chat-jobs.ts";
import { lengthOf } from "./controls.ts";
import { firstWord, type Handler, type Reply, type Request } from "./request.ts";
import { PRESS_KEPT_MS } from "./running.ts";

const USUAL_SNOOZE_MS = 10 * MINUTE_MS;

export const remind: Handler = (request) => {
  const { now, timezone } = request.snapshot;
  const { schedule, text } = parseReminder(request.words, { now, zone: timezone });
  const job = createJob(request, chatJobOf(request, { schedule, message: text }, request.id));
  return { page: confirmationOf(request, job) };
};

export const done: Handler = (request) => settleOnce(request, () => `✓ Done, by ${request.by}`);

export const snooze: Handler = (request) =>
  settleOnce(request, (run) => {
    const { snapshot, words, by } = request;
    const at = Math.ceil((snapshot.now + (lengthOf(firstWord(words)[1]) ?? USUAL_SNOOZE_MS)) / SECOND_MS) * SECOND_MS;
    // Seeded by the reminder and not by the press, so that no crash can let it be snoozed twice.
    createJob(request, chatJobOf(request, { schedule: isoOf(at), message: run.text }, `snooze ${run.id}`));
    return `💤 Snoozed until ${timeOf(at, snapshot)}, by ${by}`;
  });

/** A reminder takes one press. Every press rewrites it to show what the first one did. */
function settleOnce({ core, snapshot, words }: Request, settle: (run: Run) => string): Reply {
  const { keys, runs } = core.ledger;
  const run = findRun(snapshot, recordOf(firstWord(words)[0]).runId ?? 0);
  const isReminder = snapshot.ledger.deliveriesOf(run.id).some(({ kind }) => kind === "reminder");
  if (!isReminder) throw new UserError(`Run ${run.id} is not a reminder.`);
  const key = `reminder:${run.id}`;
  const note = keys.get(key, snapshot.now) ?? act(core, () => settle(run));
  keys.set(key, note, snapshot.now + PRESS_KEPT_MS);
  const { title, blocks } = reminderMessage(run, runs.card(run), { ...snapshot, now: run.finishedAt ?? snapshot.now });
  return { page: { title, blocks: [...blocks, { note }] }, replace: true };
}
