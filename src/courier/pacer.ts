import type { RateLimit } from "../core/adapter.ts";
import { type Clock, sleep } from "../time/clock.ts";

export type Pacer = (limits: RateLimit[], signal: AbortSignal) => Promise<void>;

/** Waits for a turn under each limit, narrowest first, so that a slow chat keeps no shared turn waiting. */
export function createPacer(clock: Clock): Pacer {
  /** When each key's whole burst is available again. */
  const refilledAt = new Map<string, number>();
  let lastNow = 0;
  return async (limits, signal) => {
    for (const { key, burst, everyMs } of limits) {
      const now = clock.now();
      if (now < lastNow) refilledAt.clear();
      lastNow = now;
      const refilled = Math.max(refilledAt.get(key) ?? now, now);
      refilledAt.set(key, refilled + everyMs);
      const waitMs = refilled - (burst - 1) * everyMs - now;
      if (waitMs > 0) await sleep(clock, waitMs, signal);
    }
  };
}
