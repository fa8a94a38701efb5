import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { z } from "zod";

const API_KEY = "fake-model-key-0123456789";

/** One answer of the script. */
export interface Turn {
  text?: string;
  /** Each is a tool's name and its arguments. A string is sent as it is, so it can be broken JSON. */
  calls?: [name: string, input: unknown][];
  finishReason?: string;
  /** The usage to report, 100 by default. With `null` there is none. */
  tokens?: number | null;
  /** Fails with this HTTP status, and `text` as the message. */
  status?: number;
  headers?: Record<string, string>;
  /** Never answers. */
  hang?: boolean;
}

const toolCall = z.object({
  id: z.string(),
  type: z.literal("function"),
  function: z.object({ name: z.string(), arguments: z.string() }),
});
const requestSchema = z.strictObject({
  model: z.string().min(1),
  messages: z
    .array(
      z.discriminatedUnion("role", [
        z.strictObject({ role: z.enum(["system", "user"]), content: z.string().min(1) }),
        z.object({
          role: z.literal("assistant"),
          content: z.string().nullish(),
          tool_calls: z.array(toolCall).optional(),
        }),
        z.strictObject({ role: z.literal("tool"), tool_call_id: z.string(), content: z.string() }),
      ]),
    )
    .min(1),
  tools: z.array(
    z.strictObject({
      type: z.literal("function"),
      function: z.strictObject({
        name: z.string().regex(/^[\w-]{1,64}$/),
        description: z.string(),
        parameters: z.looseObject({ type: z.literal("object") }),
      }),
    }),
  ),
  tool_choice: z.enum(["auto", "required", "none"]).optional(),
});

export type ModelRequest = z.infer<typeof requestSchema>;

/** Each tool call must be answered once, straight after the message that made it. */
function checkOrder({ messages }: ModelRequest): void {
  let open = new Set<string>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.tool_call_id)) throw new Error("A tool message answers no call");
    } else if (open.size > 0) break;
    else if (message.role === "assistant") open = new Set(message.tool_calls?.map(({ id }) => id));
  }
  if (open.size > 0) throw new Error("A tool call has no answer");
}

function completionOf({ text, calls = [], finishReason, tokens = 100 }: Turn, serial: number) {
  const tool_calls = calls.map(([name, input], index) => ({
    id: `call_${serial}_${index}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: text ?? null, ...(calls.length > 0 && { tool_calls }) };
  return {
    id: `completion_${serial}`,
    object: "chat.completion",
    choices: [{ index: 0, message, finish_reason: finishReason ?? (calls.length > 0 ? "tool_calls" : "stop") }],
    usage: tokens === null ? undefined : { prompt_tokens: tokens - 1, completion_tokens: 1, total_tokens: tokens },
  };
}

/** An OpenAI-compatible server on loopback that plays a script. A bad request, or one past the script, gets a 400. */
export async function startFakeModel(...script: Turn[]) {
  const requests: ModelRequest[] = [];
  const violations: string[] = [];
  const server = createServer(async (request, response) => {
    const reply = (status: number, body: unknown, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    const refuse = (status: number, message: string, headers = {}) => reply(status, { error: { message } }, headers);
    if (request.method !== "POST" || request.url !== "/v1/chat/completions") return refuse(404, "Unknown route");
    const { authorization } = request.headers;
    if (authorization !== `Bearer ${API_KEY}`) return refuse(401, `Incorrect key: ${authorization}`);
    try {
      const body = requestSchema.parse(JSON.parse(await text(request)));
      checkOrder(body);
      requests.push(body);
      const turn = script.shift();
      if (!turn) throw new Error("The script has no more turns");
      if (turn.status)
        return refuse(turn.status, turn.text ?? "Scripted fault", { "retry-after": "0", ...turn.headers });
      return turn.hang || reply(200, completionOf(turn, requests.length));
    } catch (error) {
      violations.push(String(error));
      return refuse(400, String(error));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    env: { MODEL_BASE_URL: `http://127.0.0.1:${port}/v1`, MODEL_API_KEY: API_KEY, MODEL_NAME: "scripted" },
    requests,
    violations,
    /** Adds turns to the script. */
    script: (...turns: Turn[]) => void script.push(...turns),
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}
