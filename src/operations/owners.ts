import { chatOn } from "../../adapters/platforms.ts";
import type { Origin } from "../core/adapter.ts";
import { type Channel, channelAt, distinctChannels, findChannel, TERMINAL } from "../core/catalog.ts";
import { UserError } from "../core/errors.ts";
import type { Core } from "../engine/core.ts";
import { postNotice } from "../engine/outbox.ts";
import { oneLine, plural } from "../text/text.ts";
import { askIfSure } from "./confirmation.ts";
import { did, type Handler, type Request, told } from "./request.ts";

export interface Owner {
  /** The platform and the user's id, as in `telegram:123456789`. */
  id: string;
  /** The name that they had when they paired. */
  name?: string;
  /** The variable that lists them. An owner without it was paired. */
  listedIn?: string;
}

const MOST_BUTTONS = 5;
const nameKey = (id: string) => `owner-name:${id}`;
const shown = ({ id, name }: Owner) => (name ? `${name} (${id})` : id);

function ownersOf({ core, config, snapshot }: Request): Owner[] {
  return Object.entries(core.catalog().owners).flatMap(([platform, userIds]) =>
    userIds.map((userId) => ({
      id: `${platform}:${userId}`,
      name: core.ledger.keys.get(nameKey(`${platform}:${userId}`), snapshot.now),
      listedIn: config.environment.owners[platform]?.includes(userId) ? chatOn(platform).bot?.ownersSetting : undefined,
    })),
  );
}

/** An owner's own chat with the bot, where the platform gives it an address that we can know. */
function privateChatOf(core: Core, { id }: Owner): Channel | undefined {
  const [platform = "", userId = ""] = id.split(":");
  const target = chatOn(platform).bot?.privateChatOf?.(userId);
  return target === undefined ? undefined : findChannel(core.catalog(), channelAt(platform, target).address);
}

export const owners: Handler<{ remove?: string }, Owner[]> = (request, { remove }) => {
  const all = ownersOf(request);
  if (request.incoming?.shared) {
    return told(
      `👥 ${plural(all.length, "owner")}`,
      "To see or remove them, send /owners in your own chat with the bot.",
    );
  }
  if (remove) return removeOwner(request, all, remove.replace(/^remove\s+/i, ""));
  const removable = all.filter(({ listedIn }) => !listedIn && all.length > 1).slice(0, MOST_BUTTONS);
  return {
    data: () => all,
    page: () => ({
      title: `👥 ${plural(all.length, "owner")}`,
      blocks: [
        { list: all.map((owner) => `${shown(owner)}${owner.listedIn ? ` · in ${owner.listedIn}` : ""}`) },
        { note: [{ code: "/owners remove ID" }, " removes one, and ", { code: "whileaway pair" }, " adds one."] },
      ],
      buttons: removable.map(({ id, name }) => [{ label: `Remove ${name ?? id}`, command: `owners ${id}` }]),
    }),
  };
};

function removeOwner(request: Request, all: Owner[], typed: string): ReturnType<typeof owners> {
  const { core, config, incoming } = request;
  const [owner, second] = all.filter(({ id, name }) => [id, id.split(":")[1], name].includes(typed));
  if (!owner || second) {
    const fix = `Name one of: ${all.map(({ id }) => id).join(", ")}.`;
    throw new UserError(`"${oneLine(typed, 50)}" is not exactly one owner.`, { code: "not-found", fix });
  }
  if (owner.listedIn) {
    const fix = "Remove the id there. In .env, that takes effect when you save.";
    throw new UserError(`${shown(owner)} is listed in ${owner.listedIn}.`, { code: "conflict", fix });
  }
  const others = all.filter((other) => other !== owner);
  if (incoming && others.length === 0) {
    throw new UserError("Nobody would be left to command the bot.", {
      code: "conflict",
      fix: "Pair another owner first.",
    });
  }
  const question = askIfSure(request, `⚠️ Remove ${shown(owner)}?`, "Their commands and presses will be ignored.");
  if (question) return question;

  const [platform = "", userId = ""] = owner.id.split(":");
  const heir = incoming
    ? channelAt(incoming.platform, incoming.target)
    : others.flatMap((one) => privateChatOf(core, one) ?? [])[0];
  const theirs = privateChatOf(core, owner);
  const consequences =
    theirs && theirs.address !== heir?.address ? stopPostingTo(request, theirs, heir ?? TERMINAL) : [];
  config.chat.removeOwner(platform, userId);
  core.ledger.keys.remove(nameKey(owner.id));
  core.log("info", `${request.by} removed the owner ${owner.id}.`);
  return did(others, `🗑 Removed ${shown(owner)}`, ...consequences);
}

/** Results must not go on to a removed owner. Their channels keep their names, since jobs.yaml may use those. */
function stopPostingTo({ core, config }: Request, { address }: Channel, heir: Channel): string[] {
  const { channels, jobs } = core.catalog();
  const own = [...jobs.values()].filter(({ origin, to }) => origin === "chat" && to.includes(address));
  config.chat.removeJobs(own.map(({ id }) => id));
  const moves = channels
    .filter((channel) => channel.address === address)
    .map(({ name }) => {
      if (config.declaresChannel(name)) return `⚠️ The channel ${name} still posts to them. Change it in jobs.yaml.`;
      config.chat.nameChannel(name, heir.address);
      return `The channel ${name} now posts to ${heir.address} instead. /here ${name} moves it.`;
    });
  return [...moves, ...(own.length > 0 ? [`${plural(own.length, "job")} that posted only to them went too.`] : [])];
}

/** Makes an owner of someone who sent the pairing code, and tells the owners that there were before. */
export function addOwner(request: Request, { platform, userId, target }: Origin): void {
  const { core, config, by } = request;
  const added = { id: `${platform}:${userId}`, name: by };
  const before = ownersOf(request);
  config.chat.addOwner(platform, userId);
  core.ledger.keys.set(nameKey(added.id), by);
  if (before.length === 0 || before.some(({ id }) => id === added.id)) return;
  const [usual] = core.catalog().channels;
  const elsewhere = usual && usual.address !== channelAt(platform, target).address ? [usual] : [];
  const chats = [...elsewhere, ...before.flatMap((owner) => privateChatOf(core, owner) ?? [])];
  const page = {
    title: `👥 ${shown(added)} is now an owner`,
    blocks: [
      { line: ["They sent a pairing code. If that is not what you meant, ", { command: "/owners" }, " removes them."] },
    ],
  };
  postNotice(core, page, distinctChannels(chats));
}
