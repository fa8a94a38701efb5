import type { Environment } from "../core/execution.ts";
import { parseJsonOrText } from "../core/json.ts";
import type { Mask } from "../secrets/mask.ts";
import { head } from "../text/text.ts";
import { type Choice, isMalformedCall, ModelClient, type ToolShape } from "./client.ts";
import type { ModelError } from "./errors.ts";
import { dropNulls } from "./schema.ts";

/**
 * Every request repeats the whole conversation, so long tool results are paid for again and again. We repeat this many
 * characters of them in all, which keeps four full pages whole, and after that only the start of each old result.
 */
const REPEATED_LENGTH = 100_000;
const LONG_RESULT_LENGTH = 2000;
const KEPT_LENGTH = 600;

/** For the system message of a conversation whose tools give long results. */
export const NOTE_TAKING =
  "Long tool results are cut short once you have read a few. Write down what you need from each beside your next call.";

export interface Call {
  id: string;
  name: string;
  /** The arguments, not yet checked. Broken JSON stays a string. */
  input: unknown;
}

export interface Turn {
  text: string;
  calls: Call[];
  /** Why the turn cannot be used: it was cut off, or the server refused the model's tool call. */
  fault?: string;
}

export interface Setting {
  env: Environment;
  /** Used in place of MODEL_NAME. */
  model?: string;
  /** A server with a small context drops old messages, but never this one. */
  system: string;
  /** Everything that is said to the model passes through it. */
  mask: Mask;
  signal: AbortSignal;
}

interface OwnMessage {
  role: "system" | "user" | "tool";
  content: string;
  tool_call_id?: string;
}

/** One exchange with the model, a request at a time. Tools run between requests, so a retry never repeats one. */
export class Conversation {
  readonly #setting: Setting;
  readonly #client: ModelClient;
  readonly #messages: object[] = [];
  /** Our messages since the model's last one. */
  #unanswered: OwnMessage[] = [];
  /** The long tool results that the model has read, and that are still whole. */
  #longResults: OwnMessage[] = [];
  #repeatedLength = 0;

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#client = new ModelClient(setting.env, setting.model);
    this.#messages.push({ role: "system", content: setting.mask(setting.system) });
  }

  get tokens(): number {
    return this.#client.tokens;
  }

  say(text: string): void {
    const content = this.#setting.mask(text);
    // Some servers refuse a user's message that does not follow one of the model's, so it joins our last message.
    const last = this.#unanswered.at(-1);
    if (last) last.content += `\n\n${content}`;
    else this.#unanswered.push({ role: "user", content });
  }

  answer({ id }: Call, text: string): void {
    this.#unanswered.push({ role: "tool", tool_call_id: id, content: this.#setting.mask(text) });
  }

  /** The model's next turn. Each of its calls must be answered before the turn after. `force` names a tool to call. */
  async next(tools: Record<string, ToolShape>, force?: string): Promise<Turn> {
    this.#shortenOldResults();
    const messages = [...this.#messages, ...this.#unanswered];
    let choice: Choice;
    try {
      choice = await this.#client.complete({ messages, tools, force }, this.#setting.signal);
    } catch (error) {
      if (!isMalformedCall(error)) throw error;
      return { text: "", calls: [], fault: `The tool call was malformed. ${(error as ModelError).problem}` };
    }
    const turn = turnOf(choice, tools);
    // Servers refuse an empty message, even their own.
    if (turn.text || turn.calls.length > 0) this.#record(choice.message);
    return turn;
  }

  /** The model's message is kept exactly as it came, because it can hold signed reasoning that must go back. */
  #record(message: object): void {
    const isLongResult = ({ role, content }: OwnMessage) => role === "tool" && content.length > LONG_RESULT_LENGTH;
    this.#longResults.push(...this.#unanswered.filter(isLongResult));
    this.#messages.push(...this.#unanswered, message);
    this.#unanswered = [];
  }

  #shortenOldResults(): void {
    for (const { content } of this.#longResults) this.#repeatedLength += content.length;
    if (this.#repeatedLength <= REPEATED_LENGTH) return;
    for (const result of this.#longResults) {
      result.content = `${head(result.content, KEPT_LENGTH)}\n[You have read the rest, which is now left out.]`;
    }
    this.#longResults = [];
  }
}

function turnOf({ message, finish_reason }: Choice, tools: Record<string, ToolShape>): Turn {
  const { content } = message;
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
  const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: given } }) => {
    // The arguments should be JSON text, but some builds of llama.cpp give an object.
    const input = typeof given === "string" ? parseJsonOrText(given.trim() || "{}") : given;
    return { id: id ?? "", name, input: dropNulls(input ?? {}, tools[name]?.parameters ?? {}) };
  });
  const fault = finish_reason === "length" ? "The answer was cut off at the model's length limit." : undefined;
  return { text: text.trim(), calls, fault };
}
