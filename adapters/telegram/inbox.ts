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
      const ids = new Set(updates.map(({ update_id }) => update_id));
      for (const id of taken.keys()) if (!ids.has(id)) taken.delete(id);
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
    /** None after an empty poll: after an idle week ids restart at random, perhaps below the last offset. */
    offset(): number | undefined {
      const unfinished = batch.find(({ update_id }) => !taken.get(update_id)?.finished);
      const last = batch.at(-1);
      return unfinished?.update_id ?? (last && last.update_id + 1);
    },
  };
}
