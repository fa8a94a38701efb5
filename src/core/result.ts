import type { JsonValue } from "./json.ts";
import type { TextFormat } from "./output.ts";

export const OUTCOMES = ["ok", "error", "timeout", "interrupted", "needs-input", "budget", "missed"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const FAILURES: readonly Outcome[] = ["error", "timeout", "interrupted", "budget"];

/** What was observed of a run. Never a guess from its text. */
export interface Evidence {
  exitCode?: number;
  signal?: string;
  httpStatus?: number;
  /** The tail of stderr, where it is not already the run's text. */
  stderr?: string;
  /** Each request that `allow` refused, with the reason. */
  refused?: string[];
  /** Certain that none of the job's own work began. */
  neverStarted?: boolean;
  /** Its process died, so `finishedAt` is only when that was noticed. */
  endUnknown?: boolean;
  /** An `expect` job got no report in time. */
  overdue?: boolean;
  /** How often it was tried, when more than once. */
  tries?: number;
  tokens?: number;
}

/** What one run hands to the next. A field that is left out keeps its value. */
export interface Memory {
  state?: JsonValue;
  /** A watch's last reading. It names the watch it was taken for. */
  baseline?: JsonValue;
  /** For `notify: change`. */
  lastText?: string;
}

/** How a run ended. */
export interface Result {
  status: Exclude<Outcome, "missed">;
  title?: string;
  text: string;
  format: TextFormat;
  silent: boolean;
  evidence: Evidence;
  /** Saved only with an `ok` run. */
  memory?: Memory;
}

export function failure(status: Result["status"], text: string, evidence: Evidence = {}): Result {
  return { status, text, format: "text", silent: false, evidence };
}
