import type { Execution, RunContext } from "../../core/execution.ts";
import type { FunctionTask, StoredJob } from "../../core/job.ts";
import { parseOutput } from "../../core/output.ts";

export async function runFunction(job: StoredJob, task: FunctionTask, context: RunContext): Promise<Execution> {
  const { slot, since, coalesced, input, memory, signal } = context;
  const answer = await task.run({
    jobId: job.id,
    slot: new Date(slot),
    since: since === undefined ? undefined : new Date(since),
    coalesced,
    state: memory.state,
    input,
    signal,
  });
  return { output: typeof answer === "string" ? { text: answer } : parseOutput(answer ?? {}) };
}
