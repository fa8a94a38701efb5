import { z } from "zod";
import type { RunInput } from "../core/execution.ts";
import type { StoredJob } from "../core/job.ts";
import { failure, OUTCOMES, type Result } from "../core/result.ts";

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
  const words = z.string().transform((text) => mask(text));
  const schema = z.object({
    status: z.enum(OUTCOMES).exclude(["missed"]),
    title: words.optional(),
    text: words,
    format: z.enum(["text", "markdown"]),
    silent: z.boolean(),
    evidence: z
      .object({
        exitCode: z.int(),
        signal: words,
        httpStatus: z.int(),
        stderr: words,
        refused: z.array(words),
        neverStarted: z.boolean(),
        tries: z.int(),
        tokens: z.number().nonnegative(),
      })
      .partial(),
    memory: z.object({ state: z.json(), baseline: z.json(), lastText: words }).partial().optional(),
  });
  return (json) => {
    try {
      const result = schema.parse(JSON.parse(json));
      return { ...result, silent: result.silent && result.status === "ok" };
    } catch {
      return failure("error", "The worker's result could not be read. Run the same version of whileaway on both.");
    }
  };
}
