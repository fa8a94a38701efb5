import { type Core, persist } from "./core.ts";

const GATHER_MS = 50;
/** More in one transaction would keep chat waiting. */
const MOST_TOGETHER = 25;

/**
 * Like `persist`, but changes that come within moments of each other share one transaction. Syncing the disk costs
 * more than all the rest of a quick run, which counts when hundreds of them end at once.
 */
export function createSharedWrite(core: Core, giveUp: AbortSignal): (change: () => void) => Promise<void> {
  let waiting: { change(): void; done(written?: Promise<void>): void }[] = [];
  let cancelTimer = () => {};

  function flush(): void {
    cancelTimer();
    const batch = waiting;
    waiting = [];
    try {
      if (!giveUp.aborted) core.ledger.write(() => batch.map(({ change }) => change()));
      for (const { done } of batch) done();
    } catch {
      // Nothing was written. Each now tries alone, so that one which cannot be written holds up no other.
      for (const { change, done } of batch) done(persist(core, change, giveUp));
    }
  }

  return (change) =>
    new Promise((done) => {
      const count = waiting.push({ change, done });
      if (count === 1) cancelTimer = core.clock.after(GATHER_MS, flush);
      else if (count === MOST_TOGETHER) flush();
    });
}
