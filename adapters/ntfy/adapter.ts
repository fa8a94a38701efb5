import type { Adapter, Attempt, Finding, Outgoing } from "../../src/core/adapter.ts";
import type { JsonValue } from "../../src/core/json.ts";
import { request } from "../../src/net/agent.ts";
import { networkFailure, PROBE_TIMEOUT_MS, SEND_TIMEOUT_MS } from "../../src/net/network.ts";
import { basicLogin, type Network } from "../../src/net/settings.ts";
import { type Answer, attemptOf } from "./answer.ts";
import { render } from "./render.ts";

const PRIORITIES = { high: 4, normal: 3, quiet: 2 };
const NO_SUCH_PRIORITY = 6;
const INVALID_PRIORITY = 40007;

export interface NtfyOptions {
  /** May hold a user and password, which are used unless there is a token. */
  url: string;
  token?: string;
  network?: Network;
}

/** Pushes to the topics of one ntfy server. */
export function createNtfyAdapter({ url, token, network = {} }: NtfyOptions): Adapter {
  const root = new URL(url.replace(/\/*$/, "/"));
  const authorization = token ? `Bearer ${token}` : basicLogin(root);
  root.username = root.password = "";

  async function call(path: string, timeoutMs: number, body?: JsonValue): Promise<Answer> {
    const { status, headers, json } = await request(network, new URL(path, root), {
      timeoutMs,
      ...(body && {
        method: "POST",
        headers: { "content-type": "application/json", ...(authorization && { authorization }) },
        body: JSON.stringify(body),
      }),
    });
    return { id: json.id, code: json.code, status, retryAfter: headers["retry-after"] ?? null };
  }

  /** ntfy checks the right to publish before it reads the priority, so a wrong one tests that and posts nothing. */
  async function checkTopic({ name, target }: { name: string; target: string }): Promise<Finding> {
    const subject = `ntfy channel ${name}`;
    const attempt = await call("", PROBE_TIMEOUT_MS, { topic: target, priority: NO_SUCH_PRIORITY }).then(
      (answer) => (answer.code === INVALID_PRIORITY ? undefined : attemptOf(answer)),
      networkFailure,
    );
    if (!attempt) return { ok: true, subject, detail: "the server lets us publish" };
    if (attempt.kind === "throttled") {
      return { ok: false, subject, detail: "the server's rate limit is reached", fix: "Try again in a few minutes." };
    }
    const detail = "reason" in attempt ? attempt.reason : "the server does not answer as ntfy does";
    return { ok: false, subject, detail, fix: "Check NTFY_URL, NTFY_TOKEN and the channel's topic." };
  }

  return {
    render,
    send: (topic, message): Promise<Attempt> =>
      call("", SEND_TIMEOUT_MS, publication(topic, message)).then(attemptOf, networkFailure),
    // A server allows each client 60 requests at once and then one in 5 s, over all topics. Probes need a few.
    limits: () => [{ key: "ntfy", burst: 50, everyMs: 5000 }],
    probe: () =>
      call("v1/health", PROBE_TIMEOUT_MS).then(
        ({ status }) => (status >= 500 ? `ntfy answered ${status}` : undefined),
        (error) => networkFailure(error).reason,
      ),
    diagnose: (channels) => Promise.all(channels.map(checkTopic)),
  };
}

function publication(topic: string, { part, note, priority = "normal", nonce }: Outgoing): JsonValue {
  return {
    topic,
    message: note ? `${part.text}\n${note}` : part.text,
    priority: PRIORITIES[priority],
    ...(part.title && { title: part.title }),
    // The apps replace a notification with a later one of the same sequence, which hides a repeat.
    ...(nonce && { sequence_id: nonce.replace(/[^\w-]/g, "-") }),
  };
}
