import type { RunContext } from "../../core/execution.ts";
import type { Metrics } from "../../core/metrics.ts";
import type { Evidence } from "../../core/result.ts";

/** What one look at a check's target found. Code that gets no answer at all throws instead. */
export interface Observation {
  /** Whether all is as expected, apart from `within`. */
  passed: boolean;
  /** The words that follow "Found:". */
  found: string;
  /** How long the answer took. */
  tookMs?: number;
  metrics?: Metrics;
  evidence?: Evidence;
}

export type CheckContext = Pick<RunContext, "env" | "home" | "mask" | "signal" | "startedAt">;
