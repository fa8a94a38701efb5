// The buttons under a question. They name the run that asked, so that an old one cannot answer a newer question.
import { UserError } from "../core/errors.ts";
import type { Run } from "../core/run.ts";
import { recordOf } from "../pages/receipts.ts";
import type { Answer, Request } from "./request.ts";
import { answer } from "./running.ts";

function openQuestion({ core: { ledger } }: Request, typed: string): Run {
  const run = ledger.runs.get(recordOf(typed).runId ?? 0);
  if (run && ledger.questions.of(run.jobId)?.runId === run.id) return run;
  throw new UserError("That question is no longer open.", { code: "conflict" });
}

export function choose(request: Request, input: { run: string; choice: number }): Answer {
  const { jobId, choices } = openQuestion(request, input.run);
  const text = choices?.[input.choice - 1];
  if (text === undefined) throw new UserError(`That question has no choice ${input.choice}.`);
  return answer(request, { job: jobId, text });
}

export function reply(request: Request, { run, text }: { run: string; text: string }): Answer {
  return answer(request, { job: openQuestion(request, run).jobId, text });
}
