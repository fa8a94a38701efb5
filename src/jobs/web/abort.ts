import { addAbortListener } from "node:events";
import { UserError } from "../../model/errors.ts";
import { SECOND_MS } from "../../model/time/units.ts";

/** Stops waiting for work that takes no signal. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}

/** Gives `work` a signal that also aborts after `limitMs`, and then names `what` took too long. */
export async function withDeadline<T>(
  limitMs: number,
  what: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(limitMs);
  try {
    return await work(AbortSignal.any([signal, deadline]));
  } catch (error) {
    if (signal.aborted) throw new UserError("The page was not read in time.");
    throw deadline.aborted ? new UserError(`${what} took longer than ${limitMs / SECOND_MS} seconds.`) : error;
  }
}
