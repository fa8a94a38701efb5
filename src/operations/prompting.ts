import { UserError } from "../core/errors.ts";
import { chatJobOf, confirmationOf, createJob } from "./chat-jobs.ts";
import type { Request } from "./request.ts";
import { scheduleOf } from "./when.ts";

interface PromptInput {
  when: string;
  text: string;
  sites?: string[];
  channel?: string;
}

/** Like a prompt job that was confirmed in chat, it gets only the `forChat` tools and reaches no private address. */
export function prompt(request: Request, { when, text, sites, channel }: PromptInput) {
  if (!request.config.environment.model) {
    throw new UserError("No model is set up, so a prompt job could not run.", {
      fix: "Put MODEL_BASE_URL and MODEL_NAME in .env.",
    });
  }
  const draft = { schedule: scheduleOf(when, request.snapshot), prompt: text, ...(sites && { sites }) };
  return confirmationOf(request, createJob(request, chatJobOf(request, draft, request.id, channel)));
}
