import { errorMessage } from "../../core/errors.ts";
import type { Execution } from "../../core/execution.ts";
import type { StoredJob } from "../../core/job.ts";
import { formatDuration, parseDuration } from "../../time/duration.ts";
import { Unanswered } from "../../web/guard.ts";
import { askForLogin } from "../../web/logins.ts";
import type { CheckTask } from "./declaration.ts";
import { describeExpected } from "./describe.ts";
import { observeDisk } from "./disk.ts";
import { observeDns } from "./dns.ts";
import { observeHttp } from "./http.ts";
import type { CheckContext, Observation } from "./observation.ts";
import { typeOf } from "./options.ts";
import { observeTcp } from "./tcp.ts";

/** Makes one try. It is quiet when all is as expected, and otherwise says what was expected and what was found. */
export async function runCheck(job: StoredJob, task: CheckTask, context: CheckContext): Promise<Execution> {
  const question = askForLogin(job.allow, context.env);
  if (question) return question;
  const { passed, found, tookMs, evidence, ...measured } = await observe(job, task, context).catch(
    (error): Observation => ({ passed: false, found: context.signal.aborted ? "no answer" : reasonOf(error) }),
  );
  const metrics = tookMs === undefined ? measured.metrics : { response_ms: Math.round(tookMs * 10) / 10 };
  const isSlow = task.within !== undefined && (tookMs ?? 0) > parseDuration(task.within);
  const timed = tookMs === undefined ? found : `${found}, in ${formatDuration(tookMs)}`;
  if (passed && !isSlow) return { output: { silent: true, text: timed, metrics }, evidence };
  const text = `Expected: ${describeExpected(job.written as CheckTask)}\nFound: ${isSlow ? timed : found}`;
  return { output: { status: "error", text, metrics }, evidence: { ...evidence, warning: undefined } };
}

function observe(job: StoredJob, task: CheckTask, context: CheckContext): Promise<Observation> {
  switch (typeOf(task)) {
    case "http":
      return observeHttp(job, task, context);
    case "tcp":
      return observeTcp(job, task, context.signal);
    case "dns":
      return observeDns(task, context.signal);
    case "disk":
      return observeDisk(task, context);
  }
}

function reasonOf(error: unknown): string {
  return error instanceof Unanswered ? error.reason : errorMessage(error);
}
