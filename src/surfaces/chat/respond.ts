import { chatOn } from "../../../adapters/platforms.ts";
import type { Adapter, Attempt, Incoming, Outgoing, Part } from "../../core/adapter.ts";
import { laneBackoffMs } from "../../core/backoff.ts";
import type { Button, Page } from "../../core/page.ts";
import type { Core } from "../../engine/core.ts";
import type { Answer } from "../../operations/request.ts";
import { maskPage } from "../../pages/frame.ts";
import { NEXT, PREVIOUS } from "../../pages/paging.ts";
import { sleep } from "../../time/clock.ts";

const MAX_TRIES = 6;

export interface Responder {
  core: Core;
  adapter: Adapter;
  incoming: Incoming;
  stopping: AbortSignal;
  /** Called before each wait for another try. */
  onWait(): void;
  /** The id of the last message that was sent in answer. */
  lastSent?: string;
}

/** Sends a reply, masked. Resolves to whether all of it was taken. */
export async function respond(responder: Responder, reply: Answer): Promise<boolean> {
  const { core, adapter, incoming } = responder;
  if (!reply.page) return true;
  const page = maskPage(reply.page(), core.mask);
  const parts = adapter.render(page);
  const messages = reply.line ? [turnable(parts, page, reply, incoming)] : whole(parts, page);
  const { rewrite } = incoming;
  const { lastSent } = responder;
  if (reply.rewrite && lastSent) {
    const first = { ...(messages[0] as Outgoing), buttons: messages.at(-1)?.buttons };
    return !!rewrite && (await withRetries(responder, first, (one) => rewrite(lastSent, one))).kind === "accepted";
  }
  for (const [index, message] of messages.entries()) {
    const replace = index === 0 && reply.replace === true && incoming.pressedOn !== undefined;
    const attempt = await withRetries(responder, message, (one) => incoming.respond(one, { replace }));
    if (attempt.kind === "accepted") {
      responder.lastSent = attempt.messageId;
      continue;
    }
    core.log(
      "warn",
      `An answer on ${incoming.platform} was not sent: ${"reason" in attempt ? attempt.reason : attempt.kind}`,
    );
    return false;
  }
  return true;
}

function whole(parts: Part[], { buttons }: Page): Outgoing[] {
  return parts.map((part, index) => ({
    part,
    note: parts.length > 1 ? `${index + 1}/${parts.length}` : undefined,
    buttons: index === parts.length - 1 ? buttons : undefined,
  }));
}

const isTurning = ({ label }: Button) => label === PREVIOUS || label === NEXT;

/** One part of a page. Previous and Next go through its parts first, and then to the pages beside it. */
function turnable(parts: Part[], { buttons = [] }: Page, { line, part = 1 }: Answer, { platform }: Incoming): Outgoing {
  const number = Math.max(1, Math.min(part, parts.length));
  const toward = (label: string, other: number) =>
    parts[other - 1]
      ? [{ label, command: `part ${other} ${line}` }]
      : buttons.flat().filter((one) => one.label === label);
  const turning = [...toward(PREVIOUS, number - 1), ...toward(NEXT, number + 1)];
  // A terminal spends a line on each button, and its reader can type what the page names.
  const opening = chatOn(platform).buttonsCostLines ? [] : buttons.filter((row) => !row.some(isTurning));
  return {
    part: parts[number - 1] as Part,
    note: parts.length > 1 ? `Part ${number} of ${parts.length}` : undefined,
    buttons: turning.length > 0 ? [...opening, turning] : opening,
  };
}

/** Tries again only when the message was certainly not sent. */
async function withRetries(
  responder: Responder,
  message: Outgoing,
  send: (message: Outgoing) => Promise<Attempt>,
  tries = 1,
): Promise<Attempt> {
  const { core, stopping, onWait } = responder;
  const attempt = await send(message);
  const { markup, ...plain } = message.part;
  if (attempt.kind === "rejected" && attempt.markup && markup !== undefined) {
    return withRetries(responder, { ...message, part: plain }, send, tries);
  }
  if (tries === MAX_TRIES || (attempt.kind !== "throttled" && attempt.kind !== "unavailable")) return attempt;
  onWait();
  await sleep(core.clock, (attempt.kind === "throttled" && attempt.waitMs) || laneBackoffMs(tries), stopping);
  return stopping.aborted ? attempt : withRetries(responder, message, send, tries + 1);
}
