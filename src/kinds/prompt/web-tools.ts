import { z } from "zod";
import type { RunContext } from "../../core/execution.ts";
import { ANY_SITE } from "../../core/permissions.ts";
import { defineTool, type Tool } from "../../llm/tools.ts";
import { head } from "../../text/text.ts";
import type { WebRequest } from "../../web/exchange.ts";
import type { Guard } from "../../web/guard.ts";
import { inThread } from "../../web/thread.ts";
import { visit } from "../../web/visit.ts";
import type pageText from "./page-text.ts";

/** Every later request carries a page again, so each is given in pieces of about 4,000 tokens. */
const PIECE_LENGTH = 16_000;

const url = z.string().refine(URL.canParse, "Give a whole URL, starting with https://");
export const fetchInput = z.object({
  url,
  offset: z.number().min(0).default(0).describe("Where to go on reading a long page"),
});
const sendInput = z.object({
  url,
  method: z.enum(["POST", "PUT", "PATCH", "DELETE"]),
  body: z.string().optional(),
  contentType: z.string().default("application/json"),
});

type Reading = Pick<RunContext, "mask" | "signal"> & { offset?: number };

/** One piece of a response, as a model reads it. */
export async function readPage(guard: Guard, request: WebRequest, { mask, signal, offset = 0 }: Reading) {
  const response = await visit(guard, request, signal);
  const whole = await inThread<typeof pageText>("prompt/page-text", { response, secrets: guard.secrets }, signal);
  // Masked before it is cut, or a secret could be read in two halves.
  const text = mask(whole);
  const piece = head(text.slice(offset), PIECE_LENGTH);
  const end = offset + piece.length;
  const more = request.method === "GET" ? `; call again with offset ${end} to go on` : "";
  return `HTTP ${response.status}\n\n${piece}${end < text.length ? `\n\n[${text.length - end} more characters${more}]` : ""}`;
}

/** The tools that `allow` grants. The guard judges each request all the same. */
export function webTools(guard: Guard, { mask, signal }: RunContext): Record<string, Tool> {
  const ask = (request: WebRequest, offset?: number) => readPage(guard, request, { mask, signal, offset });
  const { read, interact, sites } = guard.reach;
  const tools: Record<string, Tool> = {};
  if (sites.length === 0) return tools;
  const named = sites.filter((site) => site !== ANY_SITE);
  const only = `Only these sites can be reached: ${named.join(", ")}. Any login is added for you.`;
  const readable = sites.includes(ANY_SITE) ? "Any public site can be reached." : only;
  if (read) {
    tools.fetch = defineTool(`Read a web page or an API with GET. ${readable}`, fetchInput, (input) =>
      ask({ url: new URL(input.url), method: "GET", headers: {} }, input.offset),
    );
  }
  if (interact && named.length > 0) {
    tools.send = defineTool(`Send a request that changes something. ${only}`, sendInput, (input) => {
      const { method, body, contentType } = input;
      return ask({ url: new URL(input.url), method, body, headers: { "content-type": contentType } });
    });
  }
  return tools;
}
