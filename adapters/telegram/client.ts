import type { Agent } from "node:http";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { httpModuleFor, PROBE_TIMEOUT_MS, SEND_TIMEOUT_MS, UPLOAD_TIMEOUT_MS } from "../../src/net/network.ts";

// `import` would first scan the package's source for its exports, which costs start-up time and memory.
export const grammy: typeof import("grammy") = createRequire(import.meta.url)("grammy");

export const POLL_SECONDS = 30;
const CONNECT_TIMEOUT_MS = 7_000;
/** A router may drop an idle connection without a word, and a send on it would count as possibly sent. */
const IDLE_TIMEOUT_MS = 30_000;

function createAgent(apiRoot: string): Agent {
  const agent = new (httpModuleFor(apiRoot).Agent)({ keepAlive: true, timeout: IDLE_TIMEOUT_MS });
  const connect = agent.createConnection.bind(agent);
  // Left to the request's own time-out, a connection that never opened would look like a message that may have gone.
  agent.createConnection = (options, callback) => {
    const socket = connect(options, callback) as Socket;
    setTimeout(() => socket.connecting && socket.destroy(new Error("connect ETIMEDOUT")), CONNECT_TIMEOUT_MS).unref();
    return socket;
  };
  return agent;
}

/** The Bot API with a time limit for each kind of call, over one pool of connections. */
export function createClient(token: string, root = "https://api.telegram.org") {
  const apiRoot = root.replace(/\/+$/, "");
  const agent = createAgent(apiRoot);
  const within = (timeoutMs: number) =>
    new grammy.Api(token, { apiRoot, timeoutSeconds: timeoutMs / 1000, baseFetchConfig: { agent } });
  return {
    api: within(SEND_TIMEOUT_MS),
    uploads: within(UPLOAD_TIMEOUT_MS),
    probes: within(PROBE_TIMEOUT_MS),
    polls: within(POLL_SECONDS * 1000 + SEND_TIMEOUT_MS),
    /** Ends every call in flight. */
    close: () => agent.destroy(),
  };
}

export type Client = ReturnType<typeof createClient>;

export function inviteLink(botName: string, code: string): string {
  return `https://t.me/${botName}?start=${encodeURIComponent(code)}`;
}
