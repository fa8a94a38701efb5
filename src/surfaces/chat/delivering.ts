import type { Channel } from "../../core/catalog.ts";
import { UserError } from "../../core/errors.ts";
import * as engine from "../../engine/actions.ts";
import type { DeliveryFilter } from "../../ledger/deliveries.ts";
import { deliveryStatusOf } from "../../pages/delivery-status.ts";
import { cut } from "../../pages/frame.ts";
import { timeOf } from "../../pages/outcome.ts";
import { recordOf } from "../../pages/receipts.ts";
import { findJobId, type Snapshot, visibleChannels } from "../../pages/snapshot.ts";
import { nearest } from "../../text/nearest.ts";
import { oneLine, plural } from "../../text/text.ts";
import { readDuration } from "../../time/duration.ts";
import { FOREVER } from "../../time/units.ts";
import { askFirst } from "./confirmation.ts";
import { lengthOf } from "./controls.ts";
import { chatOf, firstWord, type Handler, type Request, told } from "./request.ts";

function channelNamed(snapshot: Snapshot, typed: string): Channel | undefined {
  return visibleChannels(snapshot).find(({ name }) => name.toLowerCase() === typed.toLowerCase());
}

/** With no name, all channels; but a group speaks only for itself. */
function channelOf(request: Request, typed: string): Channel | undefined {
  const { snapshot } = request;
  if (!typed) return snapshot.scope === undefined ? undefined : chatOf(request);
  const channel = channelNamed(snapshot, typed);
  if (channel) return channel;
  const names = visibleChannels(snapshot).map(({ name }) => name);
  const [meant] = nearest(typed, names);
  const hint = meant
    ? `Did you mean ${meant}?`
    : names.length > 0 && `The channels are ${names.slice(0, 10).join(", ")}.`;
  throw new UserError(`There is no channel "${cut(snapshot, typed, 50)}". ${hint || ""}`.trim());
}

/** A run, a notice, a job, a channel or "all", and after it perhaps a channel. */
function filterOf(request: Request): DeliveryFilter {
  const { snapshot } = request;
  const [what, where] = firstWord(request.words);
  const address = where ? channelOf(request, where)?.address : undefined;
  if (snapshot.catalog.jobs.has(what)) return { jobId: what, address };
  if (/^(all)?$/i.test(what)) return { address: channelOf(request, where)?.address };
  const channel = channelNamed(snapshot, what);
  if (channel) return { address: channel.address };
  const { runId, noticeId } = recordOf(what);
  if (runId === undefined && noticeId === undefined) return { jobId: findJobId(snapshot, what), address };
  // A damaged record can still be given up, so only a group's scope is checked.
  const isSeen = runId === undefined ? snapshot.ledger.delivery(noticeId ?? 0) : snapshot.ledger.runStart(runId);
  if (snapshot.scope !== undefined && !isSeen) throw new UserError(`There is no ${what} here.`);
  return { runId, id: noticeId, address };
}

export const retry: Handler = (request) => {
  const { core, snapshot } = request;
  const filter = filterOf(request);
  const statuses = core.ledger.deliveries.unsettled(filter).map((delivery) => deliveryStatusOf(snapshot, delivery));
  const held = statuses.filter(({ state }) => state === "ready to post");
  const count = engine.retry(core, filter) - held.length;
  const waiting = held[0] && `${plural(held.length, "message")} ready to post: ${held[0].reason}`;
  if (count === 0)
    return told("There is nothing to retry", waiting ?? "Only undelivered messages are retried, never a job.");
  const when = request.bot ? "No job is rerun." : "They go when the bot starts. No job is rerun.";
  return told(`🔁 Retrying ${plural(count, "message")}`, when, waiting);
};

export const dismiss: Handler = (request) => {
  const { core, by, words, id, isSure } = request;
  const filter = filterOf(request);
  const count = core.ledger.deliveries.unsettled(filter).length;
  if (count === 0) throw new UserError("Nothing like that is waiting to be delivered. See /pending");
  if (/^all\b/i.test(words) && !filter.jobId && !isSure) {
    const page = { title: `⚠️ Give up ${plural(count, "message")}?`, blocks: [{ line: "They will never be posted." }] };
    return askFirst(request, { line: `dismiss ${words}`, id, isSure: true }, page);
  }
  return told(`✕ Dismissed ${plural(engine.dismiss(core, filter, by), "message")}`, "The runs stay on record.");
};

/** "2h", "2 hours ops" or "ops". A word that is like no channel is refused as a length. */
function lengthAndChannel({ snapshot, words }: Request): [length: string, channel: string] {
  const [, start = "", last = ""] = /^(?:for\s+)?(.*?)\s*(\S*)$/is.exec(oneLine(words, 200)) ?? [];
  if (readDuration(`${start} ${last}`.trim()) !== undefined) return [words, ""];
  const names = visibleChannels(snapshot).map(({ name }) => name);
  const endsInChannel = start ? readDuration(start) !== undefined : nearest(last, names).length > 0;
  return endsInChannel ? [start, last] : [words, ""];
}

const onChannel = (channel: Channel | undefined) =>
  channel ? ` for ${channel.name === channel.address ? "this chat" : channel.name}` : "";

export const hold: Handler = (request) => {
  const [length, name] = lengthAndChannel(request);
  const channel = channelOf(request, name);
  const until = engine.hold(request.core, "hold", lengthOf(length), channel?.address);
  return told(
    `⏸ Holding results${onChannel(channel)}`,
    until === FOREVER ? ["Until ", { command: "/release" }] : `Until ${timeOf(until, request.snapshot)}.`,
    "Alerts, questions, reminders and urgent jobs still come through.",
  );
};

export const release: Handler = (request) => {
  const channel = channelOf(request, request.words);
  const wasHeld = engine.release(request.core, "hold", channel?.address);
  return told(`${wasHeld ? "▶️ Released the hold" : "There was no hold"}${onChannel(channel)}`);
};
