import { z } from "zod";
import { chatText, key, section, text } from "../../config/fields.ts";
import { at, refuse } from "../../config/problems.ts";
import { defined } from "../../config/values.ts";
import { describeReach, UNSANDBOXED } from "../../core/permissions.ts";
import { type CommandTask, commandKind } from "../command/declaration.ts";
import { type JobKind, kindFor } from "../kind.ts";
import { type WatchTask, watchKind, watchOptions } from "../watch/declaration.ts";
import { promptWarnings } from "./warnings.ts";

export interface PromptTask {
  kind: "prompt";
  prompt: string;
  model?: string;
  input?: CommandTask | WatchTask;
}

declare module "../../core/job.ts" {
  interface Tasks {
    prompt: PromptTask;
  }
}

const input = section({ ...commandKind.keys, ...watchKind.keys });
type InputKeys = z.output<typeof input>;

const isUrl = (written: string) => /^https?:\/\//i.test(written);

const keys = {
  prompt: key(text, "What to ask the model."),
  model: key(text, "The model for this prompt. Default: MODEL_NAME."),
  input: key(
    z.union([
      input,
      text.transform((written): InputKeys => (isUrl(written) ? { watch: { url: written } } : { command: written })),
      watchOptions.transform((watch): InputKeys => ({ watch })),
    ]),
    "A command or watch. The model is called only when it has something to say.",
  ),
};

const kindOfInput = ({ kind }: CommandTask | WatchTask): JobKind => (kind === "watch" ? watchKind : commandKind);

function inputOf(given: InputKeys) {
  const kind = kindFor(given, [commandKind, watchKind]) ?? refuse([], 'It needs "command" or "watch".');
  return kind.toTask(given) as CommandTask | WatchTask;
}

export const promptKind: JobKind<PromptTask, typeof keys> = {
  name: "prompt",
  keys,
  chat: { keys: { prompt: chatText.optional() }, title: "💬 Prompt job set" },
  toTask: ({ prompt = "", model, input }) =>
    defined({ kind: "prompt", prompt, model, input: input && at(["input"], () => inputOf(input)) }),
  check({ input }, job) {
    if (input) at(["input"], () => kindOfInput(input).check?.(input, job));
  },
  adviceBeside: (other) => (Object.hasOwn(input.shape, other) ? `Move "${other}" under "input".` : undefined),
  defaults: { budget: { tokens: 200_000 } },
  runsOn: "bot or worker",
  needsPlace: true,
  isForShell: (path, written) => path === "input.command" || (path === "input" && !isUrl(written)),
  secrets: ({ input }) => (input && kindOfInput(input).secrets?.(input)) ?? [],
  describe: ({ prompt, input }) =>
    input
      ? { heading: "It asks, with this input", code: [prompt, ...kindOfInput(input).describe(input).code] }
      : { heading: "It asks", code: [prompt] },
  permissions({ input }, job) {
    const model = `The model may ${describeReach(job)}.`;
    if (!input) return model;
    return `${model} Its input ${input.kind === "watch" ? `may ${describeReach(job, input.url)}` : `command is ${UNSANDBOXED}`}.`;
  },
  warnings: promptWarnings,
  run: async (job, task, context) => (await import("./prompt.ts")).runPrompt(job, task, context),
};
