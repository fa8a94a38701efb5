import type { LookupAddress } from "node:dns";
import type { LookupFunction } from "node:net";
import { Agent, fetch } from "undici";
import { UserError } from "../core/errors.ts";

const MAX_BODY_BYTES = 10 * 1024 * 1024;

export interface WebRequest {
  url: URL;
  method: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

/** Plain data, so that it can travel to a thread. */
export interface WebResponse {
  /** Where the redirects ended. */
  url: string;
  status: number;
  /** Names are in lower case. Several cookies are one to a line. */
  headers: Record<string, string>;
  body: Uint8Array;
}

export function isSuccess({ status }: WebResponse): boolean {
  return status >= 200 && status < 300;
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_BODY_BYTES) throw new UserError("The page is larger than the limit of 10 MB.");
}

/** One request, with no redirect. It connects only to `addresses`, so a name cannot change after it was checked. */
export async function exchange(request: WebRequest, addresses: LookupAddress[], signal: AbortSignal) {
  const lookup: LookupFunction = (_hostname, _options, found) => found(null, addresses);
  const dispatcher = new Agent({ connect: { lookup, autoSelectFamily: true } });
  try {
    const { url, ...init } = request;
    const response = await fetch(url, { ...init, dispatcher, signal, redirect: "manual" });
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      checkSize(bytes);
      chunks.push(chunk);
    }
    const headers = Object.fromEntries(response.headers);
    if (headers["set-cookie"]) headers["set-cookie"] = response.headers.getSetCookie().join("\n");
    return { url: url.href, status: response.status, headers, body: Buffer.concat(chunks) } satisfies WebResponse;
  } finally {
    await dispatcher.destroy();
  }
}
