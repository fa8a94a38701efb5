import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/errors.ts";
import type { Execution } from "../../core/execution.ts";
import type { Reported } from "../../engine/report.ts";
import type { Started } from "../../engine/started-runs.ts";
import { request } from "../../net/agent.ts";
import { networkFailure, UPLOAD_TIMEOUT_MS } from "../../net/network.ts";
import type { Network } from "../../net/settings.ts";
import { head, oneLine, plural, tail } from "../../text/text.ts";
import { SECOND_MS } from "../../time/units.ts";
import {
  DURATION_HEADER,
  EXIT_CODE_HEADER,
  KEY_HEADER,
  MAX_BODY_BYTES,
  OUTPUT_HEADER,
  SIGNAL_HEADER,
} from "./protocol.ts";

/** Together long enough for a bot to restart. */
const RETRY_WAITS_MS = [500, 1500, 4000];
const TIMEOUT_MS = 15 * SECOND_MS;
const START_TIMEOUT_MS = 3 * SECOND_MS;

interface Destination {
  /** Where the bot listens, with any path that a proxy puts before its routes. */
  url: string;
  token: string;
  id: string;
  network?: Network;
}

/** Every try carries the same idempotency key, so together they make one run at most. Throws a UserError that says why none worked. */
export async function sendReport(
  to: Destination,
  { execution, format = "text", durationMs = 0, rid = randomUUID() }: Reported,
): Promise<void> {
  const { evidence } = execution;
  const { url, headers } = requestTo(to, "results", rid, durationMs);
  headers.set(OUTPUT_HEADER, format);
  if (evidence?.exitCode !== undefined) headers.set(EXIT_CODE_HEADER, `${evidence.exitCode}`);
  if (evidence?.signal) headers.set(SIGNAL_HEADER, evidence.signal);
  const { files, ...output } = execution.output;
  const json = bodyOf({ ...execution, output });
  const form = files && (await (await import("./upload.ts")).writeForm(json, files));
  if (form) headers.set("Content-Type", form.type);
  const content = form ? { body: form.body, timeoutMs: UPLOAD_TIMEOUT_MS } : { body: json };
  const report = { method: "POST", headers: Object.fromEntries(headers), ...content };
  const { network = {} } = to;

  let failure = await post(network, url, report);
  for (const waitMs of RETRY_WAITS_MS) {
    if (!failure?.passing) break;
    await sleep(waitMs);
    failure = await post(network, url, report);
  }
  if (failure) throw new UserError(failure.cause);
}

/** It is tried once and briefly, because the result waits for it and is complete without it. */
export async function sendStart(to: Destination, { rid, runningForMs = 0 }: Started): Promise<void> {
  const { url, headers } = requestTo(to, "starts", rid, runningForMs);
  await post(to.network ?? {}, url, {
    method: "POST",
    headers: Object.fromEntries(headers),
    timeoutMs: START_TIMEOUT_MS,
  });
}

function requestTo(to: Destination, route: "results" | "starts", rid: string, durationMs: number) {
  const job = `/jobs/${encodeURIComponent(to.id)}`;
  const url = new URL(to.url);
  // The URL may be the bot's root, or the whole route for results.
  const end = url.pathname.endsWith(`${job}/results`) ? -`${job}/results`.length : undefined;
  url.pathname = `${url.pathname.slice(0, end).replace(/\/$/, "")}${job}/${route}`;
  const headers = new Headers({ Authorization: `Bearer ${to.token}`, "Content-Type": "application/json" });
  headers.set(KEY_HEADER, rid);
  headers.set(DURATION_HEADER, `${durationMs}`);
  return { url, headers };
}

async function post(
  network: Network,
  url: URL,
  report: object,
): Promise<{ cause: string; passing: boolean } | undefined> {
  try {
    const { status, json } = await request(network, url, { timeoutMs: TIMEOUT_MS, ...report });
    if (status === 202) return undefined;
    const said = typeof json.error === "string" ? oneLine(json.error, 500) : "Check that --url leads to the bot.";
    return { cause: `${url.host} answered ${status}. ${said}`, passing: status >= 500 || status === 429 };
  } catch (error) {
    const { kind, reason } = networkFailure(error);
    return { cause: `${url.host}: ${reason}.${kind === "uncertain" ? " It may have arrived." : ""}`, passing: true };
  }
}

/** Two streams and their escaping can exceed the limit, so long texts lose their middle until the whole fits. */
function bodyOf({ output, stdout, stderr }: Execution): string {
  for (let kept = MAX_BODY_BYTES; ; kept = Math.floor(kept * 0.8)) {
    const cut = (text?: string) =>
      text === undefined || text.length <= 2 * kept
        ? text
        : `${head(text, kept)}\n[… ${plural(text.length - 2 * kept, "character")} left out …]\n${tail(text, kept)}`;
    const body = JSON.stringify({ ...output, text: cut(output.text), stdout: cut(stdout), stderr: cut(stderr) });
    if (kept === 0 || Buffer.byteLength(body) <= MAX_BODY_BYTES) return body;
  }
}
