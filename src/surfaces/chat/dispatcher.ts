import { setMaxListeners } from "node:events";
import type { Configuration } from "../../config/configuration.ts";
import type { Adapter, Incoming, Listener, Origin } from "../../core/adapter.ts";
import { TERMINAL } from "../../core/catalog.ts";
import { errorMessage, UserError } from "../../core/errors.ts";
import type { Core } from "../../engine/core.ts";
import { noteOwnerPresent } from "../../engine/presence.ts";
import { LedgerError } from "../../ledger/sql.ts";
import { cut } from "../../pages/frame.ts";
import type { Snapshot } from "../../pages/snapshot.ts";
import { execute, executePlain, once, requestOf } from "./execute.ts";
import { createGuessJudge, howToPair, pair, WRONG_CODE } from "./pairing.ts";
import { type Context, firstWord, type Reply, snapshotFor, told } from "./request.ts";
import { respond } from "./respond.ts";
import { findCommand, menuOf } from "./table.ts";

const MAX_CHOICES = 25;

interface DispatcherOptions {
  core: Core;
  config: Configuration;
  bot(): Snapshot["bot"];
}

/** Decides who is answered, runs their commands, and sends the replies. */
export function createDispatcher({ core, config, bot }: DispatcherOptions) {
  const closing = new AbortController();
  const stopping = closing.signal;
  setMaxListeners(0, stopping);
  const judge = createGuessJudge(core);

  const isOwner = ({ platform, userId }: Origin) =>
    platform === TERMINAL.platform || core.catalog().owners[platform]?.includes(userId) === true;

  function replyTo(incoming: Incoming): Reply | Promise<Reply> {
    const context: Context = { core, config, bot: bot(), by: cut(core, incoming.userName, 40), incoming };
    const [command, words] = firstWord(incoming.text);
    if (/^\/(start|pair)$/i.test(command) && incoming.platform !== TERMINAL.platform) {
      const verdict = words ? judge(incoming, words) : undefined;
      if (verdict === "right") return once(requestOf(context, ""), (request) => pair(request, incoming));
      if (verdict === "wrong" && !isOwner(incoming)) return WRONG_CODE;
      if (!words && Object.values(core.catalog().owners).flat().length === 0) return howToPair(command.slice(1));
    }
    if (!isOwner(incoming)) return {};
    noteOwnerPresent(core);
    return command.startsWith("/") ? execute(context, incoming.text.slice(1)) : executePlain(context, incoming.text);
  }

  function explain(error: unknown): Reply {
    const isPlanned = error instanceof UserError || error instanceof LedgerError;
    if (!(error instanceof UserError))
      core.log("error", (!isPlanned && (error as Error)?.stack) || errorMessage(error));
    const message = isPlanned ? core.mask(error.message) : "That did not work. The bot's log says why.";
    const [first = ""] = /^.*?(?<=[.?])(?= [A-Z/])/.exec(message) ?? [message];
    return told(`⚠️ ${first}`, message.slice(first.length).trim());
  }

  /** Calls `moveOn` as soon as nothing is left but waiting. */
  async function handle(adapter: Adapter, incoming: Incoming, moveOn: () => void): Promise<void> {
    const say = (reply: Reply) => respond({ core, adapter, incoming, stopping, onWait: moveOn }, reply);
    try {
      const reply = await replyTo(incoming);
      await say(reply);
      if (!reply.later) return;
      if (!reply.page) incoming.typing?.();
      moveOn();
      await reply.later(say, stopping);
    } catch (error) {
      if (stopping.aborted) return;
      const explained = explain(error);
      if (isOwner(incoming)) await say(explained);
    }
  }

  function complete(origin: Origin, name: string, typed: string): string[] {
    if (!isOwner(origin)) return [];
    try {
      const wanted = typed.trim().toLowerCase();
      const choices = findCommand(name).choices?.(snapshotFor({ core, incoming: origin })) ?? [];
      const placeOf = (choice: string) => choice.toLowerCase().indexOf(wanted);
      const fitting = choices.filter((choice) => placeOf(choice) >= 0);
      return fitting.sort((a, b) => placeOf(a) - placeOf(b)).slice(0, MAX_CHOICES);
    } catch {
      // The command itself will say what is wrong.
      return [];
    }
  }

  return {
    listenerFor: (platform: string, adapter: Adapter): Omit<Listener, "connection"> => ({
      commands: menuOf(platform),
      complete,
      receive: (incoming) =>
        new Promise((resolve) => {
          // An update that arrives while the bot stops is left unconfirmed, for the next start.
          if (stopping.aborted) return;
          handle(adapter, incoming, resolve)
            .catch((error) => core.log("error", errorMessage(error)))
            .finally(resolve);
        }),
    }),
    close: () => closing.abort(),
  };
}
