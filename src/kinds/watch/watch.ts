import { unescape as percentDecode } from "node:querystring";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../core/errors.ts";
import type { Environment, Execution, RunContext } from "../../core/execution.ts";
import type { Allow, StoredJob } from "../../core/job.ts";
import { reachOf } from "../../core/permissions.ts";
import { sha256 } from "../../secrets/sha256.ts";
import { PHONE_ROOM } from "../../text/difference.ts";
import { isSuccess, type WebResponse } from "../../web/exchange.ts";
import { Guard } from "../../web/guard.ts";
import { askForLogin } from "../../web/logins.ts";
import { inThread } from "../../web/thread.ts";
import { visit } from "../../web/visit.ts";
import type compare from "./compare.ts";
import type { Comparison, Finding, Seen } from "./compare.ts";
import type { WatchTask } from "./declaration.ts";

type Baseline = {
  fingerprint: string;
  seen: Seen;
  /** The headers that ask the site whether anything has changed. */
  conditions: Record<string, string>;
};

/** How many characters of news a model is given, where the watch is its input. */
const MODEL_ROOM = 20_000;

export async function runWatch(job: StoredJob, task: WatchTask, context: RunContext): Promise<Execution> {
  const question = askForLogin(job.allow, context.env);
  if (question) return question;
  const fingerprint = fingerprintOf(job, task);
  const stored = context.memory.baseline as Baseline | null | undefined;
  const last = stored?.fingerprint === fingerprint ? stored : undefined;
  let guard: Guard | undefined;
  let response: WebResponse | undefined;
  const evidence = () => ({ httpStatus: response?.status, refused: guard?.refused });
  try {
    guard = guardFor(job, task, context.env);
    response = await fetchPage(guard, task, last?.conditions ?? {}, context.signal);
    if (response.status === 304 && last) return { output: { silent: true, text: "No change." }, evidence: evidence() };
    const room = job.written.kind === "watch" ? PHONE_ROOM : MODEL_ROOM;
    const finding = await examine({ response, task, before: last?.seen, secrets: guard.secrets, room }, context.signal);
    const baseline: Baseline = { fingerprint, seen: finding.seen, conditions: conditionsOf(response) };
    const output = finding.news
      ? { text: [finding.news, ...linkTo(job, task)].join("\n\n") }
      : { silent: true, text: `${last ? "Nothing new" : "First check"}: ${finding.summary}` };
    // A baseline can be megabytes, so it is not written again while it stays the same.
    return { output, evidence: evidence(), baseline: isDeepStrictEqual(baseline, last) ? undefined : baseline };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // Whoever stopped the run says why.
    return { output: { status: "error", text: context.signal.aborted ? "" : error.message }, evidence: evidence() };
  }
}

/** The start of what a new watch would read, with the permissions that a watch has by default. */
export async function previewWatch(task: WatchTask, signal: AbortSignal): Promise<string> {
  const allow: Allow = { read: true, interact: false, login: [], browser: "none", sites: [] };
  const guard = guardFor({ allow, origin: "chat" }, task, {});
  const response = await fetchPage(guard, task, {}, signal);
  return (await examine({ response, task, secrets: guard.secrets, room: PHONE_ROOM }, signal)).preview;
}

/** The watch as it was written. It is the job's own task, or else the job's input. */
function writtenWatch({ written }: StoredJob): WatchTask | undefined {
  const task = "input" in written ? written.input : written;
  return task?.kind === "watch" ? task : undefined;
}

/** Headers count as they were written, so that a renewed token loses no change. */
function fingerprintOf(job: StoredJob, task: WatchTask): string {
  const { url, select, json, feed, match, ignore, above, below } = task;
  const parts = [url, select, json, feed, match, ignore, above, below, writtenWatch(job)?.headers, job.allow.browser];
  return sha256(JSON.stringify(parts), "hex");
}

function guardFor(job: Parameters<typeof reachOf>[0], task: WatchTask, env: Environment): Guard {
  if (!/^https?:\/\//i.test(task.url) || !URL.canParse(task.url)) {
    throw new UserError("The watch's url is not a web address. Write it like https://example.com/page.");
  }
  const url = new URL(task.url);
  const headers = Object.entries(task.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  if (url.username || url.password) {
    const pair = Buffer.from(percentDecode(`${url.username}:${url.password}`));
    headers.unshift(["authorization", `Basic ${pair.toString("base64")}`]);
  }
  return new Guard(reachOf(job, url), env, Object.fromEntries(headers));
}

function fetchPage(guard: Guard, task: WatchTask, conditions: Record<string, string>, signal: AbortSignal) {
  // Without a Cache-Control of ours, fetch adds `no-cache` to a conditional request, and some sites then send all.
  const headers = { "cache-control": "max-age=0", ...conditions };
  return visit(guard, { url: new URL(task.url), method: "GET", headers }, signal, task.select);
}

function examine(comparison: Comparison, signal: AbortSignal): Promise<Finding> {
  const { status } = comparison.response;
  if (!isSuccess(comparison.response)) {
    const { STATUS_CODES } = process.getBuiltinModule("node:http");
    throw new UserError(`The site answered HTTP ${[status, STATUS_CODES[status] ?? []].flat().join(" ")}.`);
  }
  return inThread<typeof compare>("watch/compare", comparison, signal);
}

/** An ETag is exact, while a date misses a second change within its second. */
function conditionsOf({ headers }: WebResponse): Record<string, string> {
  if (headers.etag) return { "if-none-match": headers.etag };
  return headers["last-modified"] ? { "if-modified-since": headers["last-modified"] } : {};
}

/** The page's address, unless it may hold a secret or is not for people. */
function linkTo(job: StoredJob, { url, feed, json }: WatchTask): string[] {
  const { username, password } = new URL(url);
  return url === writtenWatch(job)?.url && !(username || password || feed || json) ? [url] : [];
}
