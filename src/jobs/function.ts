import type { Execution, RunContext } from "../model/execution.ts";
import type { FunctionTask, JobCard } from "../model/job.ts";
import { parseOutput } from "../model/output.ts";

export async function runFunction(job: JobCard, task: FunctionTask, context: RunContext): Promise<Execution> {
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
