import type { RunInput } from "../core/execution.ts";
import type { StoredJob } from "../core/job.ts";
import { failure, maskResult, type Result, resultSchema } from "../core/result.ts";

/** Raised whenever a worker could misread the orders of a newer bot, or the other way round. */
export const PROTOCOL = 1;

/** What a worker is sent. A card holds each `${NAME}` unexpanded, so nothing of the bot's environment is in it. */
export interface Order {
  protocol: number;
  card: StoredJob;
  input: RunInput;
}

/** Names differ by case no more than ids do. */
export const queueNameOf = (worker: string) => worker.toLowerCase();

/** A worker masks only the secrets that it knows, so its words pass through the bot's mask as they are read. */
export function createResultReader(mask: (text: string) => string): (json: string) => Result {
  return (json) => {
    try {
      const result = maskResult(resultSchema.parse(JSON.parse(json)), mask);
      return { ...result, silent: result.silent && result.status === "ok" };
    } catch {
      return failure("error", "The worker's result could not be read. Run the same version of whileaway on both.");
    }
  };
}
