import type { Update } from "grammy/types";
import { systemClock, within } from "../../src/time/clock.ts";

/** Updates are handled in order, but one that takes longer than this no longer holds up the next. */
const PATIENCE_MS = 1000;

/** Hands each update over once, and works out the offset that confirms only those that are finished. */
export function createInbox(signal: AbortSignal) {
  const taken = new Map<number, { finished: boolean }>();
  let batch: Update[] = [];

  return {
    /** Resolves to whether any update was new. `handle` never rejects. */
    async take(updates: Update[], handle: (update: Update) => Promise<void>): Promise<boolean> {
      batch = updates;
      // A batch starts at the oldest unconfirmed update, but may stop short, so later ones must stay remembered.
      const oldest = updates[0]?.update_id ?? Infinity;
      for (const id of taken.keys()) if (id < oldest) taken.delete(id);
      const known = taken.size;
      for (const update of updates) {
        if (signal.aborted || taken.has(update.update_id)) continue;
        const progress = { finished: false };
        taken.set(update.update_id, progress);
        const handled = handle(update).then(() => Object.assign(progress, { finished: true }));
        await within(systemClock, PATIENCE_MS, handled);
      }
      return taken.size > known;
    },
    /** There is no offset after an empty poll, because after an idle week ids restart at random, perhaps lower. */
    offset(): number | undefined {
      const unfinished = batch.find(({ update_id }) => !taken.get(update_id)?.finished);
      const last = batch.at(-1);
      return unfinished?.update_id ?? (last && last.update_id + 1);
    },
  };
}
