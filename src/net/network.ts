import type { Attempt, Finding } from "../core/adapter.ts";
import { backoffMs } from "../core/backoff.ts";
import { UserError } from "../core/errors.ts";
import { type Clock, systemClock } from "../time/clock.ts";
import { formatDuration } from "../time/duration.ts";

export const SEND_TIMEOUT_MS = 15_000;
export const UPLOAD_TIMEOUT_MS = 120_000;
export const PROBE_TIMEOUT_MS = 8_000;

type Failure = Extract<Attempt, { kind: "unavailable" | "uncertain" }>;

interface Cause {
  name?: string;
  code?: unknown;
  type?: string;
  syscall?: string;
  message?: string;
  /** Where grammY, `fetch` and a connection to several addresses each keep the error underneath. */
  error?: unknown;
  cause?: unknown;
  errors?: unknown[];
}

/** Each is tried on one line of text that holds the names, codes and messages of an error and its causes. */
const FAILURES: [RegExp, Failure["kind"], string][] = [
  // First, because its message quotes the answer, which may name any error.
  [/invalid-json|SyntaxError/, "uncertain", "the answer could not be read"],
  [/\bECONNREFUSED\b/, "unavailable", "connection refused"],
  [/\b(ENOTFOUND|EAI_[A-Z]+)\b/, "unavailable", "the host name could not be looked up"],
  [/\bconnect E[A-Z]+\b|UND_ERR_CONNECT_TIMEOUT/, "unavailable", "could not connect"],
  [/\bCERT_|_CERT\b|_CERT_|UNABLE_TO_VERIFY/, "unavailable", "the server's certificate is not trusted"],
  [/before secure TLS connection|WRONG_VERSION_NUMBER|wrong version number/, "unavailable", "the TLS handshake failed"],
  [/\b(ECONNRESET|EPIPE|UND_ERR_SOCKET)\b/, "uncertain", "the connection dropped before an answer"],
  [/AbortError|TimeoutError|ETIMEDOUT|timed out/, "uncertain", "no answer in time"],
];

function describe(error: unknown, depth = 0): string {
  if (typeof error !== "object" || error === null || depth > 4) return "";
  const { name, code, type, syscall, message, error: inner, cause, errors }: Cause = error;
  return [name, syscall, code, type, message, describe(inner ?? cause ?? errors?.[0], depth + 1)].join(" ");
}

/**
 * What a request that got no usable answer came to. Only a failure to connect is certainly not sent.
 * The reason is always one of our own phrases, because clients put the URL, and so the token, in theirs.
 */
export function networkFailure(error: unknown): Failure {
  const description = describe(error);
  const [, kind = "uncertain", reason = "the request failed"] = FAILURES.find(([sign]) => sign.test(description)) ?? [];
  return { kind, reason };
}

/** How long a listener waits after `failures` failures in a row. */
export function reconnectWaitMs(failures: number): number {
  return backoffMs(failures, 500, 20_000);
}

/** Ends slow work at its limit, or on `stopping`, with an error that names `who` was slow. */
export async function withDeadline<Value>(
  {
    clock = systemClock,
    limitMs,
    who,
    stopping,
  }: { clock?: Clock; limitMs: number; who: string; stopping: AbortSignal },
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const limit = new AbortController();
  const cancel = clock.after(limitMs, () => limit.abort());
  const signal = AbortSignal.any([stopping, limit.signal]);
  try {
    return await work(signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new UserError(`${who} gave no answer in ${stopping.aborted ? "time" : formatDuration(limitMs)}.`);
  } finally {
    cancel();
  }
}

/** What a probe that failed says of the platform. Any answer but a server fault shows that it is there. */
export function outageOf(attempt: Attempt): string | undefined {
  return attempt.kind === "unavailable" || attempt.kind === "uncertain" ? attempt.reason : undefined;
}

/** Why a call failed, for a log line or a finding. */
export function reasonOf(attempt: Attempt): string {
  if (attempt.kind === "moved") return `the chat has moved to ${attempt.target}`;
  return "reason" in attempt ? attempt.reason : "too many requests";
}

/** A call of `doctor`'s that failed. `fix` is the advice for when the platform itself said no. */
export function failedCheck(subject: string, attempt: Attempt, fix: string): Finding {
  const finding = { ok: false, subject, detail: reasonOf(attempt) };
  if (attempt.kind === "throttled") return { ...finding, fix: "Try again in a minute." };
  if (attempt.kind === "moved") return { ...finding, fix: `Change the channel's id to ${attempt.target}.` };
  return { ...finding, fix: outageOf(attempt) ? "Check the network, and the API root if you have set one." : fix };
}

/** From Node 22 on, an `import` of `node:http` also loads all of `fetch`, which takes 9 MB. */
export function httpModuleFor(url: string) {
  return process.getBuiltinModule(/^https:/i.test(url) ? "node:https" : "node:http");
}
