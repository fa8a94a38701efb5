import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/errors.ts";
import type { Execution } from "../../core/execution.ts";
import type { Output } from "../../core/output.ts";
import { request } from "../../net/agent.ts";
import { networkFailure } from "../../net/network.ts";
import type { Network } from "../../net/settings.ts";
import { head, oneLine, plural, tail } from "../../text/text.ts";
import { SECOND_MS } from "../../time/units.ts";
import { DURATION_HEADER, EXIT_CODE_HEADER, KEY_HEADER, MAX_BODY_BYTES, SIGNAL_HEADER } from "./protocol.ts";

/** Together long enough for a bot to restart. */
const RETRY_WAITS_MS = [500, 1500, 4000];
const TIMEOUT_MS = 15 * SECOND_MS;

interface Destination {
  /** Where the bot listens, with any path that a proxy puts before its routes. */
  url: string;
  token: string;
  id: string;
  network?: Network;
}

/** Every try carries one key, so they make one run at most. Throws a UserError that says why none worked. */
export async function sendReport(to: Destination, { output, evidence }: Execution, durationMs: number): Promise<void> {
  const route = `/jobs/${encodeURIComponent(to.id)}/results`;
  const url = new URL(to.url);
  if (!url.pathname.endsWith(route)) url.pathname = url.pathname.replace(/\/$/, "") + route;
  const headers = new Headers({ Authorization: `Bearer ${to.token}`, "Content-Type": "application/json" });
  headers.set(KEY_HEADER, randomUUID());
  headers.set(DURATION_HEADER, `${durationMs}`);
  if (evidence?.exitCode !== undefined) headers.set(EXIT_CODE_HEADER, `${evidence.exitCode}`);
  if (evidence?.signal) headers.set(SIGNAL_HEADER, evidence.signal);
  const report = { method: "POST", headers: Object.fromEntries(headers), body: bodyOf(output) };
  const { network = {} } = to;

  let failure = await post(network, url, report);
  for (const waitMs of RETRY_WAITS_MS) {
    if (!failure?.passing) break;
    await sleep(waitMs);
    failure = await post(network, url, report);
  }
  if (failure) throw new UserError(failure.cause);
}

async function post(
  network: Network,
  url: URL,
  report: object,
): Promise<{ cause: string; passing: boolean } | undefined> {
  try {
    const { status, json } = await request(network, url, { ...report, timeoutMs: TIMEOUT_MS });
    if (status === 202) return undefined;
    const said = typeof json.error === "string" ? oneLine(json.error, 500) : "Check that --url leads to the bot.";
    return { cause: `${url.host} answered ${status}. ${said}`, passing: status >= 500 || status === 429 };
  } catch (error) {
    const { kind, reason } = networkFailure(error);
    return { cause: `${url.host}: ${reason}.${kind === "uncertain" ? " It may have arrived." : ""}`, passing: true };
  }
}

/** Escaping makes a text grow, so its middle is cut until the whole fits. */
function bodyOf(output: Output): string {
  const { text = "" } = output;
  let body = JSON.stringify(output);
  for (let kept = text.length >> 1; kept > 0 && Buffer.byteLength(body) > MAX_BODY_BYTES; ) {
    kept = Math.floor(kept * 0.8);
    const leftOut = plural(text.length - 2 * kept, "character");
    body = JSON.stringify({ ...output, text: `${head(text, kept)}\n[… ${leftOut} left out …]\n${tail(text, kept)}` });
  }
  return body;
}
