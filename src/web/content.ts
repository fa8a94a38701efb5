import { decodeBuffer } from "encoding-sniffer";
import { sha256 } from "../secrets/sha256.ts";
import type { WebResponse } from "./exchange.ts";

export function formatOf({ headers }: WebResponse): "html" | "xml" | "json" | "text" | "binary" {
  const type = headers["content-type"]?.split(";")[0]?.trim().toLowerCase() || "text/html";
  if (type.includes("html")) return "html";
  if (/[/+]xml$/.test(type)) return "xml";
  if (/[/+]json$/.test(type)) return "json";
  return /^text\/|javascript|yaml|ndjson/.test(type) ? "text" : "binary";
}

/** In the encoding that a byte order mark, the header or the document declares, else UTF-8. */
export function textOf({ body, headers }: WebResponse): string {
  const transportLayerEncodingLabel = /charset=["']?([\w.:-]+)/i.exec(headers["content-type"] ?? "")?.[1];
  return decodeBuffer(Buffer.from(body), { transportLayerEncodingLabel, defaultEncoding: "utf-8" });
}

/** Stands for a file that has no text, and changes when the file does. */
export function describeFile({ body, headers }: WebResponse): string {
  const digest = sha256(body, "hex").slice(0, 12);
  return `A file of ${body.length} bytes (${headers["content-type"]}), SHA-256 ${digest}`;
}

export function tidyLine(text: string): string {
  return text
    .replace(/[\u00ad\u200b]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

export function tidyLines(text: string): string[] {
  return text
    .split(/[\r\n]+/)
    .map(tidyLine)
    .filter(Boolean);
}

export function absoluteLink(href: string | undefined, base: string): string | undefined {
  const url = href && !href.startsWith("#") && URL.canParse(href, base) ? new URL(href, base).href : undefined;
  return url?.startsWith("http") ? url : undefined;
}
