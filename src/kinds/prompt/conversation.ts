import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  APICallError,
  generateText,
  jsonSchema,
  type LanguageModel,
  type ModelMessage,
  RetryError,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import { z } from "zod";
import { errorMessage, UserError } from "../../core/errors.ts";
import type { Environment } from "../../core/execution.ts";
import { createMask, type Mask } from "../../secrets/mask.ts";
import { oneLine } from "../../text/text.ts";

/** Of one request, after a 429, a 5xx or a failed connection. */
const RETRIES = 3;
/** For a server that reports no usage, so that a budget still holds. */
const CHARACTERS_PER_TOKEN = 4;

export interface ToolShape {
  description: string;
  schema: z.ZodType;
}

export interface Call {
  toolCallId: string;
  toolName: string;
  /** Not yet checked. Broken JSON stays a string. */
  input: unknown;
}

interface Setting {
  env: Environment;
  /** In place of MODEL_NAME. */
  model?: string;
  system: string;
  /** Everything that is said to the model passes through it. */
  mask: Mask;
  signal: AbortSignal;
}

export class ModelError extends UserError {
  httpStatus?: number;
}

/** One exchange with the model, a request at a time. Tools run between requests, so a retry never repeats one. */
export class Conversation {
  tokens = 0;
  readonly #setting: Setting;
  readonly #model: LanguageModel;
  readonly #messages: ModelMessage[] = [];

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#model = connect(setting.env, setting.model);
  }

  say(text: string): void {
    this.#messages.push({ role: "user", content: this.#setting.mask(text) });
  }

  answer({ toolCallId, toolName }: Call, text: string): void {
    const output = { type: "text", value: this.#setting.mask(text) } as const;
    this.#messages.push({ role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] });
  }

  /** The model's next turn. Each of its calls must be answered before the turn after. */
  async next(tools: Record<string, ToolShape>): Promise<{ text: string; calls: Call[]; cutShort: boolean }> {
    const { env, system, mask, signal } = this.#setting;
    const turn = await generateText({
      model: this.#model,
      system: mask(system),
      messages: this.#messages,
      tools: declare(tools),
      maxRetries: RETRIES,
      abortSignal: signal,
    }).catch((error: unknown) => {
      throw signal.aborted ? new UserError("The model did not answer in time.") : explain(error, env);
    });
    // The SDK also answers the calls that it cannot parse. Those are left to our caller.
    this.#messages.push(...turn.response.messages.filter(({ role }) => role === "assistant"));
    const characters = system.length + JSON.stringify(this.#messages).length;
    this.tokens += Math.ceil(Math.max(0, turn.usage.totalTokens ?? 0) || characters / CHARACTERS_PER_TOKEN);
    return { text: turn.text.trim(), calls: turn.toolCalls, cutShort: turn.finishReason === "length" };
  }
}

function connect(env: Environment, name = env.MODEL_NAME): LanguageModel {
  const { MODEL_BASE_URL: baseURL, MODEL_API_KEY: apiKey } = env;
  if (!baseURL) throw new UserError("No model is set. Put MODEL_BASE_URL in .env, such as http://localhost:11434/v1.");
  if (!name) throw new UserError("No model is named. Put MODEL_NAME in .env.");
  const provider = createOpenAICompatible({
    name: "model",
    baseURL,
    apiKey,
    // A redirect would carry the conversation to another host.
    fetch: (url, init) => fetch(url, { ...init, redirect: "manual" }),
  });
  return wrapLanguageModel({
    model: provider.chatModel(name),
    // The SDK would print these, and its switch for that is a global of the whole process.
    middleware: {
      specificationVersion: "v3",
      wrapGenerate: async ({ doGenerate }) => ({ ...(await doGenerate()), warnings: [] }),
    },
  });
}

function declare(tools: Record<string, ToolShape>): ToolSet {
  const entries = Object.entries(tools).map(([name, { description, schema }]) => {
    const { $schema, ...parameters } = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
    return [name, { description, inputSchema: jsonSchema(parameters as Parameters<typeof jsonSchema>[0]) }];
  });
  return Object.fromEntries(entries);
}

const ADVICE: Record<number, string> = {
  200: " Check that MODEL_BASE_URL is an OpenAI-compatible API; it usually ends in /v1.",
  401: " Check MODEL_API_KEY.",
  404: " Check MODEL_NAME, and MODEL_BASE_URL, which usually ends in /v1.",
};

function explain(error: unknown, env: Environment): ModelError {
  const last = RetryError.isInstance(error) ? error.lastError : error;
  const httpStatus = APICallError.isInstance(last) ? last.statusCode : undefined;
  const said = oneLine(createMask([env.MODEL_API_KEY ?? ""])(errorMessage(last)), 300);
  const message = httpStatus
    ? `The model's server answered HTTP ${httpStatus}: "${said}".${ADVICE[httpStatus] ?? ""}`
    : `The request to the model failed: "${said}".`;
  return Object.assign(new ModelError(message), { httpStatus });
}
