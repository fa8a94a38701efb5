import type { ServerResponse } from "node:http";
import type { Payload } from "./fake-server.ts";

/** Telegram's queue of updates: each is handed out again until a poll carries a higher offset. */
export function createUpdateQueue() {
  const unconfirmed: Payload[] = [];
  let lastId = 1000;
  let lastPoll = { offset: -1, at: 0 };
  /** Telegram keeps the kinds that were last asked for, and drops updates of any other kind. */
  let allowed: string[] = [];
  const isAllowed = (update: Payload) => allowed.length === 0 || allowed.some((kind) => kind in update);
  let endPoll: ((how: "answer" | "conflict") => void) | undefined;

  function wait(seconds: number, response: ServerResponse): Promise<"answer" | "conflict"> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.min(seconds, 50) * 1000, "answer");
      response.on("close", () => clearTimeout(timer));
      endPoll = resolve;
    });
  }

  return {
    unconfirmed,
    /** An update that already has an id keeps it. */
    push(content: Payload): Payload {
      const update = { update_id: ++lastId, ...content };
      unconfirmed.push(update);
      endPoll?.("answer");
      return update;
    },
    /** Gives nothing when a newer poll cut this one short. */
    async poll({ offset = 0, limit = 100, timeout = 0, allowed_updates = allowed }: Payload, response: ServerResponse) {
      endPoll?.("conflict");
      allowed = allowed_updates;
      // A poll that repeats its offset within half a second gets one update only.
      const isHasty = offset === lastPoll.offset && Date.now() - lastPoll.at < 500;
      lastPoll = { offset, at: Date.now() };
      // One that was pushed a second time is owed one more delivery, whatever the offset.
      const kept = unconfirmed.filter(({ update_id, again }) => update_id >= offset || again);
      unconfirmed.splice(0, unconfirmed.length, ...kept);
      if (kept.length === 0 && timeout > 0 && (await wait(timeout, response)) === "conflict") return undefined;
      const batch = unconfirmed.filter(isAllowed).slice(0, isHasty ? 1 : limit);
      if (!response.destroyed) for (const update of batch) delete update.again;
      return batch;
    },
  };
}
