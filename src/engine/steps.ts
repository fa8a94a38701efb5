// Work on thousands of records is done in steps, one for each pass of the engine, so that chat is answered in between.

/** Work that pauses at each `yield`. No transaction may be open there. */
export type Steps<Result = void> = Generator<void, Result>;

/** How many jobs or runs one step handles. Each takes a fraction of a millisecond. */
export const STEP_SIZE = 100;

/** Calls `handle` with one batch of the items in each step. A list that fits in one batch takes no extra step. */
export function* inBatches<T>(items: T[], handle: (batch: T[]) => void): Steps {
  for (let from = 0; from < items.length; from += STEP_SIZE) {
    if (from > 0) yield;
    handle(items.slice(from, from + STEP_SIZE));
  }
}

/** Makes a stage of work that takes steps. Once the work has ended or thrown, the next pass begins it anew. */
export function stageOf(work: (now: number) => Steps<number | undefined>): (now: number) => number | undefined {
  let underWay: Steps<number | undefined> | undefined;
  return (now) => {
    const steps = underWay ?? work(now);
    const isResumed = underWay !== undefined;
    underWay = undefined;
    const step = steps.next();
    if (!step.done) underWay = steps;
    // What changed while long work went on is seen only by a fresh look.
    return step.done && !isResumed ? step.value : now;
  };
}
