import type { Attempt } from "../../src/core/adapter.ts";

export interface Answer {
  status: number;
  retryAfter: string | null;
  /** Of the message, when it was published. */
  id?: unknown;
  /** ntfy's own error code. */
  code?: unknown;
}

const BAD_TOPIC = "ntfy does not allow this topic's name (up to 64 letters, digits, - and _)";
const BROKEN_BY_CODE = new Map<unknown, string>([
  [40009, BAD_TOPIC],
  [40010, "ntfy keeps this topic's name for itself"],
  [42909, "ntfy has blocked us after too many failed logins: check NTFY_TOKEN"],
]);
const BROKEN_BY_STATUS = new Map([
  [401, "ntfy refused the token: check NTFY_TOKEN"],
  [403, "ntfy does not let us publish to this topic: set NTFY_TOKEN to a token that may"],
  [404, "there is no ntfy server at NTFY_URL"],
  [405, "there is no ntfy server at NTFY_URL"],
]);

/** The reasons are our own words, because a server's could repeat the topic, which is a secret. */
export function attemptOf({ status, retryAfter, id, code }: Answer): Attempt {
  if (status === 200 && typeof id === "string") return { kind: "accepted", messageId: id };
  const broken = BROKEN_BY_CODE.get(code) ?? BROKEN_BY_STATUS.get(status);
  if (broken) return { kind: "misconfigured", reason: broken };
  if (status === 429)
    return { kind: "throttled", ...(Number(retryAfter) > 0 && { waitMs: Number(retryAfter) * 1000 }) };
  if (status >= 500 || status === 408) return { kind: "uncertain", reason: `ntfy answered ${status}` };
  if (status < 300) return { kind: "uncertain", reason: "the answer was not ntfy's: check NTFY_URL" };
  if (status < 400) return { kind: "misconfigured", reason: "NTFY_URL redirects: set it to the final address" };
  if (status === 413 || code === 40014) return { kind: "rejected", reason: "the message is too large for this server" };
  return { kind: "rejected", reason: `ntfy refused the message (${typeof code === "number" ? code : status})` };
}
