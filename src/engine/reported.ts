import type { Execution } from "../core/execution.ts";
import type { Job } from "../core/job.ts";
import type { Result } from "../core/result.ts";
import { type ExitRules, exitFailed, judgeExit } from "../kinds/command/exit.ts";
import { toResult } from "../kinds/to-result.ts";
import type { Core } from "./core.ts";

/** What the real runner of an `expect` job says about one run. */
export interface Reported {
  execution: Execution;
  /** The `--output` of `whileaway report`. Any other sender has none, and its text is kept as it came. */
  format?: "text" | "json";
  durationMs?: number;
}

/** Applies the job's settings to a report. */
export function resultOfReport({ mask, ledger }: Core, job: Job, { execution, format }: Reported): Promise<Result> {
  const rules = { ...(job.task as ExitRules), output: format };
  const context = { mask, memory: ledger.memories.of(job.id) };
  if (format) return toResult(job, judgeExit(execution, rules, mask), context);
  const status = exitFailed(execution.evidence ?? {}, rules) ? "error" : execution.output.status;
  return toResult(job, { ...execution, output: { ...execution.output, status } }, context);
}
