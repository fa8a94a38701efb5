import { errorMessage } from "../../core/errors.ts";
import type { Execution, RunContext } from "../../core/execution.ts";
import type { StoredJob } from "../../core/job.ts";
import type { JsonValue } from "../../core/json.ts";
import { reachOf } from "../../core/permissions.ts";
import { Conversation } from "../../llm/conversation.ts";
import { ModelError } from "../../llm/errors.ts";
import { Guard } from "../../web/guard.ts";
import { askForLogin } from "../../web/logins.ts";
import type { CommandTask } from "../command/declaration.ts";
import type { WatchTask } from "../watch/declaration.ts";
import { runWatch } from "../watch/watch.ts";
import { instructionsFor, materialFor } from "./briefing.ts";
import type { PromptTask } from "./declaration.ts";
import { workUntilReport } from "./report.ts";
import { webTools } from "./web-tools.ts";

const OVER_BUDGET: Execution = {
  output: { status: "error", text: "Today's token budget ran out before the model had reported." },
  overBudget: true,
};

export async function runPrompt(job: StoredJob, task: PromptTask, context: RunContext): Promise<Execution> {
  const { env, mask, signal, tokensLeft = Infinity } = context;
  const question = askForLogin(job.allow, env);
  if (question) return question;
  const system = instructionsFor(job, task.prompt, context);
  // Made first, so that a missing model is told now and not on the day the input has news.
  const conversation = new Conversation({ env, model: task.model, system, mask, signal });

  const input = task.input && (await runInput(job, task.input, context));
  if (input && (input.output.status ?? "ok") !== "ok") return input;
  const material = [input?.output.title, input?.output.text].filter(Boolean).join("\n");
  const news = input?.output.silent || !material.trim() ? undefined : material;
  // An owner's answer is news in itself.
  if (input && !news && context.input === undefined) return { ...input, output: { silent: true, text: material } };

  const guard = new Guard(reachOf(job), env);
  const evidence = (httpStatus?: number) => {
    const refused = [...(input?.evidence?.refused ?? []), ...(guard.refused ?? [])];
    return { tokens: conversation.tokens, httpStatus, refused: refused.length > 0 ? refused : undefined };
  };
  try {
    conversation.say(materialFor(context, news));
    const output = await workUntilReport(conversation, webTools(guard, context), tokensLeft);
    return { ...(output ? { output, baseline: input?.baseline } : OVER_BUDGET), evidence: evidence() };
  } catch (error) {
    // Returned and not thrown, so that the tokens are counted.
    const httpStatus = error instanceof ModelError ? error.httpStatus : undefined;
    return {
      output: { status: "error", text: signal.aborted ? "" : errorMessage(error) },
      evidence: evidence(httpStatus),
    };
  }
}

/** A job's state belongs to its model, so an input command keeps its own in the baseline. */
async function runInput(job: StoredJob, task: CommandTask | WatchTask, context: RunContext): Promise<Execution> {
  if (task.kind === "watch") return runWatch(job, task, context);
  const { runCommand } = await import("../command/command.ts");
  const kept = context.memory.baseline as { commandState?: JsonValue } | null | undefined;
  const {
    output: { state, ...output },
    evidence,
  } = await runCommand(job, task, { ...context, memory: { state: kept?.commandState } });
  return { output, evidence, baseline: state === undefined ? undefined : { commandState: state } };
}
