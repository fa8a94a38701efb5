import type { Execution, RunContext } from "../core/execution.ts";
import type { StoredJob } from "../core/job.ts";
import type { Result } from "../core/result.ts";
import { clip } from "../text/capture.ts";
import { oneLine } from "../text/text.ts";

const MAX_TITLE_LENGTH = 200;

/** From what a job said to what is recorded: masked, bounded, and silent or not. */
export async function toResult(
  { notify }: Pick<StoredJob, "notify">,
  { output, evidence = {}, baseline, overBudget }: Execution,
  { mask, memory }: Pick<RunContext, "mask" | "memory">,
): Promise<Result> {
  const fullTitle = mask(output.title ?? "").trim();
  const title = oneLine(fullTitle, MAX_TITLE_LENGTH) || undefined;
  const body = mask(output.text ?? "").trimEnd();
  // A title that is too long for a first line is kept whole in the text.
  const text = clip(fullTitle.length > MAX_TITLE_LENGTH ? `${fullTitle}\n${body}`.trimEnd() : body).toWellFormed();
  const result: Result = {
    status: overBudget ? "budget" : (output.status ?? "ok"),
    title,
    text,
    format: output.format ?? "text",
    silent: false,
    evidence: { ...evidence, refused: evidence.refused?.map(mask) },
  };
  if (result.status !== "ok") return result;

  const ok = { ...result, memory: { state: output.state, baseline } };
  if (notify === "always") return ok;
  if (notify === "failure" || output.silent) return { ...ok, silent: true };
  if (notify === "output") return { ...ok, silent: !text && !title };

  const changed = { ...ok, memory: { ...ok.memory, lastText: text } };
  if (memory.lastText === undefined) return { ...changed, silent: !text && !title };
  const { describeChange } = await import("../text/difference.ts");
  const change = describeChange(memory.lastText, text);
  return change ? { ...changed, text: change, format: "text" } : { ...changed, silent: true };
}
