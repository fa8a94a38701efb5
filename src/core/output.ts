import { z } from "zod";
import { UserError } from "./errors.ts";
import type { JsonValue } from "./json.ts";

const MAX_STATE_BYTES = 64 * 1024;
const MAX_DEPTH = 100;

export type TextFormat = "text" | "markdown";

/** What every kind of job ends in. */
export interface Output {
  text?: string;
  title?: string;
  /** Record the run and post nothing. Ignored unless the run is `ok`. */
  silent?: boolean;
  status?: "ok" | "error" | "needs-input";
  /** `text`, the default, is shown exactly as given. */
  format?: TextFormat;
  /** Handed to the next run, up to 64 KB. Saved only with an `ok` result, and kept when omitted. */
  state?: JsonValue;
}

export const outputSchema = z.strictObject({
  text: z.string().optional(),
  title: z.string().optional(),
  silent: z.boolean().optional(),
  status: z.enum(["ok", "error", "needs-input"]).optional(),
  format: z.enum(["text", "markdown"]).optional(),
  state: z.json().optional(),
});

function nestedDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => nestedDeeperThan(depth - 1, inner));
}

/** jq and Python write a missing text as null. */
function withoutNullTexts(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const { text, title } = value as Record<string, unknown>;
  return { ...value, text: text ?? undefined, title: title ?? undefined };
}

/** Throws a UserError that names what does not fit. */
export function parseOutput(value: unknown): Output {
  if (nestedDeeperThan(MAX_DEPTH, value)) throw new UserError(`The output is nested more than ${MAX_DEPTH} deep.`);
  const parsed = outputSchema.safeParse(withoutNullTexts(value));
  if (!parsed.success) {
    const causes = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
    throw new UserError(`The output does not fit the schema. ${causes.join("; ")}`);
  }
  const stateBytes = Buffer.byteLength(JSON.stringify(parsed.data.state ?? null));
  if (stateBytes > MAX_STATE_BYTES) {
    throw new UserError(`The output's state is ${stateBytes} bytes; the limit is ${MAX_STATE_BYTES}.`);
  }
  return parsed.data;
}
