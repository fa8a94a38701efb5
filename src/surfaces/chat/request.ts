import type { Configuration } from "../../config/configuration.ts";
import type { Incoming, Origin } from "../../core/adapter.ts";
import { type Channel, channelAt } from "../../core/catalog.ts";
import type { Delivery } from "../../core/delivery.ts";
import { UserError } from "../../core/errors.ts";
import type { Line, Page } from "../../core/page.ts";
import type { Core } from "../../engine/core.ts";
import { createView } from "../../ledger/view.ts";
import { type Snapshot, snapshotOf } from "../../pages/snapshot.ts";

/** Who gives a command, and from where. It needs no adapter. */
export interface Context {
  core: Core;
  config: Configuration;
  /** Shown wherever the action is recorded. */
  by: string;
  bot?: Snapshot["bot"];
  /** Absent on the command line. */
  incoming?: Omit<Incoming, "respond">;
}

export interface Request extends Context {
  /** All that follows the command's name. */
  words: string;
  snapshot: Snapshot;
  /** The same for an update that is handed over twice. The ids of new jobs derive from it. */
  id: string;
  /** The owner has confirmed what this command asked about. */
  isSure?: boolean;
}

/** Resolves to whether the platform took the reply. */
export type Say = (reply: Reply) => Promise<boolean>;

export interface Reply {
  page?: Page;
  /** The command line that shows this page again, so that a long one can be turned instead of sent whole. */
  line?: string;
  /** Which of its parts to show, from 1. */
  part?: number;
  /** A press rewrites the message that it was on. */
  replace?: boolean;
  /** Slow work, which holds up no other command. The signal aborts when the bot stops. */
  later?(say: Say, signal: AbortSignal): Promise<void>;
}

/** Synchronous, so that an action and the record that it was done share one transaction. */
export type Handler = (request: Request) => Reply;

export function snapshotFor({ core, bot, incoming }: Pick<Context, "core" | "bot"> & { incoming?: Origin }): Snapshot {
  return snapshotOf({
    catalog: core.catalog(),
    ledger: createView(core.ledger.sql),
    mask: core.mask,
    now: core.clock.now(),
    scope: incoming?.shared ? channelAt(incoming.platform, incoming.target).address : undefined,
    bot,
  });
}

/** The chat that a request came from: its named channel, if it has one, even under the address that it moved from. */
export function chatOf({ incoming, snapshot }: Pick<Request, "incoming" | "snapshot">): Channel {
  if (!incoming) throw new UserError("This command works only in a chat.");
  const chat = channelAt(incoming.platform, incoming.target);
  const moves = snapshot.ledger.moves();
  return snapshot.catalog.channels.find(({ address }) => (moves.get(address) ?? address) === chat.address) ?? chat;
}

/** The delivery whose message a plain message replies to. */
export function repliedTo(request: Request): Delivery | undefined {
  const messageId = request.incoming?.replyTo;
  return messageId ? request.core.ledger.deliveries.byMessage(chatOf(request).address, messageId) : undefined;
}

export function firstWord(words: string): [first: string, rest: string] {
  const [first = ""] = words.split(/\s/, 1);
  return [first, words.slice(first.length).trim()];
}

/** A short answer. */
export function told(title: string, ...lines: (Line | false | undefined)[]): Reply {
  return { page: { title, blocks: lines.flatMap((line) => (line ? [{ line }] : [])) } };
}
