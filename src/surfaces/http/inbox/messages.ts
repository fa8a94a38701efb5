// Reads the bodies that programs send to Gotify, Slack, Discord and Apprise. Whatever they hold stays plain text.
import { z } from "zod";
import type { Execution } from "../../../core/execution.ts";
import { parseJsonOrText } from "../../../core/json.ts";
import { nestedDeeperThan, type Output, outputSchema } from "../../../core/output.ts";
import { oneLine } from "../../../text/text.ts";

const MAX_SHOWN_DEPTH = 20;

export interface Body {
  text: string;
  /** The body as JSON or as a form, where it is one of those. */
  value?: unknown;
}

/** A field that is missing, or of another type, has nothing to show. */
const words = z.union([z.string(), z.number().transform(String)]).catch("");
const listOf = <T extends z.ZodType>(item: T) => z.array(item).catch([]);
const lines = (...parts: (string | string[] | undefined)[]) => parts.flat().filter(Boolean).join("\n");
const pair = (name: string, value: string) => [name, value].filter(Boolean).join(": ");

/** A message does not say that all is well, so it gets no tick and closes no incident. */
function relayed(output: Output): Execution {
  return { output, evidence: { relayed: true } };
}

const gotify = z.object({ title: words, message: words, priority: z.coerce.number().catch(0) });

export function readGotify(value: unknown) {
  const { data } = gotify.safeParse(value);
  return data?.message ? { ...data, execution: relayed({ title: data.title, text: data.message }) } : undefined;
}

const named = z.object({ name: words }).catch({ name: "" });
const embed = z.object({
  ...{ title: words, description: words, url: words, author: named },
  fields: listOf(z.object({ name: words, value: words })),
  footer: z.object({ text: words }).catch({ text: "" }),
});
const discord = z.object({ content: words, embeds: listOf(embed) }).transform(({ content, embeds }) => {
  const shown = embeds.map(({ author, title, description, fields, url, footer }) =>
    lines(author.name, title, description, ...fields.map(({ name, value }) => pair(name, value)), url, footer.text),
  );
  return relayed({ text: lines(content, shown) });
});

/** Slack's blocks nest in many ways, and all of them keep their words under the key "text". */
function textsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    typeof inner === "string" && (key === "text" || key === "url") ? inner : textsIn(inner),
  );
}

const blocks = z.unknown().optional().transform(textsIn);
const attachment = z.object({
  ...{ pretext: words, title: words, title_link: words, text: words, fallback: words, footer: words, blocks },
  fields: listOf(z.object({ title: words, value: words })),
});
const slack = z.object({ title: words, text: words, blocks, attachments: listOf(attachment) }).transform((body) => {
  const attached = body.attachments.map((one) => {
    const fields = one.fields.map(({ title, value }) => pair(title, value));
    return lines(
      lines(one.pretext, one.title, one.text, fields, one.blocks) || one.fallback,
      one.title_link,
      one.footer,
    );
  });
  // Beside blocks, the text is usually a copy for notifications.
  const text = lines(body.blocks.includes(body.text) ? "" : body.text, body.blocks, attached)
    .replace(/<(https?:[^\s<>|]+)\|([^<>]+)>/g, "$2 ($1)")
    .replace(/&(lt|gt|amp);/g, (_, name) => (name === "lt" ? "<" : name === "gt" ? ">" : "&"));
  return relayed({ title: body.title, text });
});

/** Apprise's API takes `body`, and its json:// and form:// services send `message`. */
const apprise = z.object({ title: words, body: words, message: words, type: words }).transform((sent): Execution => {
  const output = { title: sent.title, text: lines(sent.body, sent.message) };
  if (sent.type === "success") return { output };
  return relayed({ ...output, status: sent.type === "failure" ? "error" : "ok" });
});

const agentHook = z
  .object({ hook_event_name: z.string(), cwd: words, last_assistant_message: words, message: words })
  .transform(({ hook_event_name: event, cwd, last_assistant_message: said, message }) => {
    const title = `${event === "Stop" ? "The agent has finished" : event}${cwd && ` in ${cwd}`}`;
    return relayed({ title, text: lines(said, message) });
  });

const kuma = z
  .object({ msg: words, monitor: z.object({ name: z.string() }), heartbeat: z.object({ status: z.literal([0, 1]) }) })
  .transform(({ msg: text, monitor, heartbeat }): Execution => {
    const incident = oneLine(monitor.name, 200);
    return { output: heartbeat.status === 0 ? { incident, text, status: "error" } : { incident, text, silent: true } };
  });

/** Whoever holds a URL may send these fields of our own structured output, and no others. */
const own = outputSchema
  .pick({ title: true, text: true, silent: true, incident: true })
  .extend({ status: z.enum(["ok", "error"]).optional() })
  .refine(({ status, incident }) => status ?? incident)
  .transform((output): Execution => ({ output }));

/** For each style, the keys that only say how to show a message. A body with any further key is shown whole. */
const STYLES = [
  { style: "result", schema: own },
  { style: "hook", schema: agentHook },
  { style: "kuma", schema: kuma },
  {
    style: "discord",
    schema: discord,
    keys: "content embeds username avatar_url tts allowed_mentions components attachments flags thread_name wait",
  },
  {
    style: "slack",
    schema: slack,
    keys: `title text blocks attachments channel username icon_emoji icon_url link_names mrkdwn parse thread_ts
      unfurl_links unfurl_media as_user`,
  },
  { style: "apprise", schema: apprise, keys: "title body message type format tag tags version attachments priority" },
].map(({ keys, ...style }) => ({ ...style, keys: keys?.split(/\s+/) }));

/** Never refuses a body. `style` says whose answer the sender expects. */
export function readWebhook({ text, value }: Body): { style: string; execution: Execution } {
  if (typeof value !== "object" || value === null || nestedDeeperThan(MAX_SHOWN_DEPTH, value)) {
    return { style: "text", execution: relayed({ text: text.trim() ? text : "(empty)" }) };
  }
  for (const { style, schema, keys } of STYLES) {
    if (keys && !Object.keys(value).every((key) => keys.includes(key))) continue;
    const execution = schema.safeParse(value).data;
    if (execution && (!keys || execution.output.text)) return { style, execution };
  }
  return { style: "text", execution: relayed({ text: outlineOf(value).join("\n") || text }) };
}

/** JSON as indented "key: value" lines, without its quotes, brackets and empty fields. */
function outlineOf(value: object, indent = ""): string[] {
  return Object.entries(value).flatMap(([key, inner]) => {
    const start = `${indent}${Array.isArray(value) ? "-" : `${key}:`}`;
    if (inner === null || inner === "") return [];
    if (typeof inner !== "object") return `${start} ${inner}`;
    const nested = outlineOf(inner, `${indent}  `);
    return nested.length > 0 ? [start].concat(nested) : [];
  });
}

const FORM_FIELDS = ["body", "message", "text", "content"];

/** Reads a body by what it holds, since many senders give no type, and curl calls everything a form. */
export async function parseBody(bytes: Buffer, type: string, mostJsonBytes: number): Promise<Body> {
  const text = new TextDecoder().decode(bytes);
  const parse = (json: string) => (json.length > mostJsonBytes ? json : parseJsonOrText(json));
  const json = parse(text);
  if (typeof json === "object") return { text, value: json };
  if (!/form-(data|urlencoded)/i.test(type)) return { text };
  const form = await new Response(bytes, { headers: { "Content-Type": type } }).formData().catch(() => undefined);
  if (!form) return { text };
  const fields = Object.fromEntries(
    [...form].map(([name, field]) => [name, typeof field === "string" ? field : field.name]),
  );
  const payload = fields.payload ?? fields.payload_json;
  if (payload) return { text: payload, value: parse(payload) };
  const isForm = /form-data/i.test(type) || FORM_FIELDS.some((name) => fields[name]);
  return { text, value: isForm ? fields : undefined };
}
