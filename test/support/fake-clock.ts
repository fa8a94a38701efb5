import { setImmediate as turn } from "node:timers/promises";

/** A clock that a test moves by hand. As on a real host, timers count elapsed time and ignore the wall clock. */
export function createFakeClock(startAt: number) {
  const timers = new Set<{ at: number; callback: () => void }>();
  let elapsedMs = 0;
  let offsetMs = startAt;

  function earliest() {
    let first: { at: number; callback: () => void } | undefined;
    for (const timer of timers) if (!first || timer.at < first.at) first = timer;
    return first;
  }

  return {
    now: () => offsetMs + elapsedMs,
    after(waitMs: number, callback: () => void) {
      const timer = { at: elapsedMs + Math.max(0, waitMs), callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    /** Lets time pass, firing each timer in order and waiting for the promises that it sets off. */
    async advance(byMs: number) {
      const endMs = elapsedMs + byMs;
      await turn();
      for (let timer = earliest(); timer && timer.at <= endMs; timer = earliest()) {
        timers.delete(timer);
        elapsedMs = timer.at;
        timer.callback();
        await turn();
      }
      elapsedMs = endMs;
    },
    /** Moves only the wall clock: a sleep, or someone setting it. */
    jump(byMs: number) {
      offsetMs += byMs;
    },
    /** What a dead process was waiting for never happens. */
    dropTimers: () => timers.clear(),
  };
}
