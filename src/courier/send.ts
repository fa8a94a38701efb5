import { type Adapter, type Attempt, MAX_MENTIONS, type Outgoing, type Part } from "../core/adapter.ts";
import { unconfirmedBackoffMs } from "../core/backoff.ts";
import type { Channel } from "../core/catalog.ts";
import { type Delivery, MAX_UNCERTAIN_TRIES } from "../core/delivery.ts";
import { errorMessage } from "../core/errors.ts";
import { type Core, localNow, persist } from "../engine/core.ts";
import type { Message } from "../ledger/deliveries.ts";
import { movedKey } from "../ledger/keys.ts";
import { LedgerError } from "../ledger/sql.ts";
import { LATE_AFTER_MS, timeOf } from "../pages/outcome.ts";
import { quietUntil } from "../time/quiet-hours.ts";
import { batchFor } from "./batch.ts";
import { compose } from "./compose.ts";
import { blockLane, clearLane } from "./lane-health.ts";
import type { Work } from "./next-work.ts";

export const REPEAT_NOTE = "may be a repeat";

export function targetOf({ ledger, clock }: Core, channel: Channel): string {
  return ledger.keys.get(movedKey(channel.address), clock.now()) ?? channel.target;
}

/** An adapter should not throw, but an embedding program's may, and then nobody knows whether it sent. */
export async function attemptOf(core: Core, call: () => Promise<Attempt>): Promise<Attempt> {
  const attempt = await call().catch((error): Attempt => ({ kind: "uncertain", reason: errorMessage(error) }));
  return "reason" in attempt ? { ...attempt, reason: core.mask(attempt.reason) } : attempt;
}

/** One try at the next part of a delivery: recorded before it leaves, and again with the platform's answer. */
export async function sendPart(core: Core, adapter: Adapter, work: Work, closed: AbortSignal): Promise<void> {
  const { delivery, channel } = work;
  const message = core.ledger.write(() => begin(core, adapter, work));
  if (!message) return;
  const outgoing = outgoingOf(core, delivery, message);
  const attempt = await attemptOf(core, async () => adapter.send(targetOf(core, channel), outgoing));
  await persist(core, () => record(core, work, message, attempt), closed);
}

function begin(core: Core, adapter: Adapter, work: Work): Message | undefined {
  const { deliveries } = core.ledger;
  const { id, uncertainTries, nextPart } = work.delivery;
  try {
    let message = deliveries.message(id);
    if (!message) {
      const together = batchFor(core, adapter, work);
      deliveries.carry(id, together.slice(1));
      message = compose(core, adapter, work, together);
      deliveries.fix(id, message);
    }
    return deliveries.begin(id) ? message : undefined;
  } catch (error) {
    if (error instanceof LedgerError) throw error;
    // One damaged record must not stop the lane.
    deliveries.rejected(
      id,
      core.mask(`The message could not be put together: ${errorMessage(error)}`),
      uncertainTries + nextPart > 0,
    );
    return undefined;
  }
}

function outgoingOf(core: Core, delivery: Delivery, { parts, nonce, buttons, mentions, mayRepeat }: Message): Outgoing {
  const { kind, nextPart, uncertainTries, createdAt } = delivery;
  const moment = localNow(core);
  // Neither a fixed message nor a notice's ready page can say in its text that it has since become late.
  const late = (uncertainTries > 0 || nextPart > 0 || kind === "notice") && moment.now - createdAt > LATE_AFTER_MS;
  const notes = [
    parts.length > 1 && !parts.at(-1)?.file && `${nextPart + 1}/${parts.length}`,
    (uncertainTries > 0 || mayRepeat) && REPEAT_NOTE,
    late && `from ${timeOf(createdAt, moment)}`,
  ];
  return {
    part: parts[nextPart] as Part,
    note: notes.filter(Boolean).join(" · ") || undefined,
    buttons: nextPart === parts.length - 1 ? buttons : undefined,
    mentions: nextPart === 0 ? mentions?.slice(0, MAX_MENTIONS) : undefined,
    priority: priorityOf(core, delivery, moment.now),
    nonce: `${nonce}-${nextPart}`,
  };
}

function priorityOf(core: Core, { kind, urgent, nextPart }: Delivery, now: number): Outgoing["priority"] {
  const { quietHours, timezone } = core.catalog();
  const expected = urgent || kind === "reminder" || kind === "answer";
  if (nextPart > 0 || (!expected && quietUntil(quietHours, timezone, now))) return "quiet";
  return kind === "alert" ? "high" : "normal";
}

function record(core: Core, { delivery, channel }: Work, message: Message, attempt: Attempt): void {
  const { deliveries, keys } = core.ledger;
  const { id, nextPart } = delivery;
  const now = core.clock.now();
  switch (attempt.kind) {
    case "accepted":
      if (nextPart + 1 < message.parts.length) deliveries.partAccepted(id, attempt.messageId);
      else deliveries.delivered(id, attempt.messageId, now);
      clearLane(core, channel);
      break;
    case "rejected":
      recordRefusal(core, delivery, message, attempt);
      clearLane(core, channel);
      break;
    case "moved":
      keys.set(movedKey(channel.address), attempt.target);
      deliveries.notSent(id);
      break;
    case "uncertain": {
      const beyond = delivery.uncertainTries + 1 - MAX_UNCERTAIN_TRIES;
      deliveries.possiblySent(id, attempt.reason, beyond < 0 ? 0 : now + unconfirmedBackoffMs(beyond + 1));
      // After five uncertain tries this message is retried on its own, so its failures must not block the lane.
      if (beyond < 0) blockLane(core, channel, attempt);
      else core.ledger.lanes.clear(channel.address);
      break;
    }
    default:
      deliveries.notSent(id);
      blockLane(core, channel, attempt);
  }
}

function recordRefusal(
  core: Core,
  { id, nextPart, uncertainTries }: Delivery,
  message: Message,
  refusal: Attempt & { kind: "rejected" },
) {
  const { deliveries } = core.ledger;
  const { markup, ...plain } = message.parts[nextPart] as Part;
  if (refusal.markup && markup !== undefined) {
    deliveries.fix(id, { ...message, parts: message.parts.with(nextPart, plain) });
    deliveries.again(id);
    return;
  }
  // The parts ahead of a file only announce it.
  deliveries.rejected(id, refusal.reason, message.mayRepeat || uncertainTries > 0 || (nextPart > 0 && !plain.file));
}
