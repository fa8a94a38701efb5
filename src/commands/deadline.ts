import { UserError } from "../model/errors.ts";
import type { Clock } from "../model/time/clock.ts";
import { formatDuration } from "../model/time/duration.ts";

/** Ends slow work at its limit, with an error that names `who` was slow, or when the bot stops. */
export async function withDeadline<Value>(
  { clock, limitMs, who, stopping }: { clock: Clock; limitMs: number; who: string; stopping: AbortSignal },
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const limit = new AbortController();
  const end = () => limit.abort();
  const cancel = clock.after(limitMs, end);
  stopping.addEventListener("abort", end);
  try {
    return await work(limit.signal);
  } catch (error) {
    throw limit.signal.aborted ? new UserError(`${who} gave no answer in ${formatDuration(limitMs)}.`) : error;
  } finally {
    cancel();
    stopping.removeEventListener("abort", end);
  }
}
