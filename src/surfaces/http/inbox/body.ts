// Reads a body by what it holds, since many senders give no type, and curl calls everything a form.
import { type InlineFile, inlineFile, mediaTypeOf } from "../../../core/file.ts";
import { parseJsonOrText } from "../../../core/json.ts";
import { parseForm } from "../upload.ts";

/** Room for a group of several thousand alerts. */
const MAX_JSON_VALUES = 300_000;
const FORM_FIELDS = ["body", "message", "text", "content"];

export interface Body {
  text: string;
  /** The body as JSON or as a form, where it is one of those. */
  value?: unknown;
  files?: InlineFile[];
}

export async function parseBody(bytes: Buffer, type: string): Promise<Body> {
  if (/form-data/i.test(type)) {
    const form = await readForm(bytes, type);
    if (form) return form;
  }
  const text = decode(bytes, type);
  const media = mediaTypeOf(bytes);
  if (media !== "text/plain" && !/utf-16/i.test(type)) {
    return { text: "", files: [inlineFile(`file.${media.split("/")[1]?.replace("octet-stream", "bin")}`, bytes)] };
  }
  const value = parseJson(text);
  if (typeof value === "object") return { text, value };
  return (/form-urlencoded/i.test(type) && (await readForm(bytes, type))) || { text };
}

/** Windows PowerShell sends Latin-1 and does not say so. */
function decode(bytes: Buffer, type: string): string {
  const charset = /charset="?([\w-]+)/i.exec(type)?.[1] ?? "utf-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    const text = new TextDecoder().decode(bytes);
    // Any other character shows that this is UTF-8 which was cut or damaged.
    return /[^\p{ASCII}\ufffd]/u.test(text) ? text : bytes.toString("latin1");
  }
}

/** Long ids become strings, because a JavaScript number would round them. */
function parseJson(text: string): unknown {
  if (hasMoreValuesThan(MAX_JSON_VALUES, text)) return text;
  const value = parseJsonOrText(text);
  if (typeof value !== "object" || !/[:,[]\s*-?\d{16}/.test(text)) return value;
  let isInString = false;
  const quoted = text.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && /^-?\d{16,}$/.test(token) ? `"${token}"` : token;
  });
  return JSON.parse(quoted);
}

/** A quick estimate, which also counts the commas and brackets inside strings. */
export const hasMoreValuesThan = (most: number, json: string) => json.split(/[,[{]/, most + 1).length > most;

/** Returns undefined for plain text that is only labelled a form. */
async function readForm(bytes: Buffer, type: string): Promise<Body | undefined> {
  const form = await parseForm(bytes, type);
  if (!form) return undefined;
  const { fields, files } = form;
  const payload = fields.payload ?? fields.payload_json;
  if (payload) return { text: payload, value: parseJson(payload), files };
  if (/form-data/i.test(type)) return { text: "", value: fields, files };
  return FORM_FIELDS.some((name) => fields[name]) ? { text: bytes.toString(), value: fields } : undefined;
}
