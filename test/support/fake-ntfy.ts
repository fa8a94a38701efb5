import { STATUS_CODES } from "node:http";
import {
  type FakeMessage,
  type FakeRequest,
  messageWaiter,
  type Payload,
  type Refusal,
  type Reply,
  startFakeServer,
} from "./fake-server.ts";

export interface FakeNotification extends FakeMessage {
  title?: string;
  priority: number;
  sequenceId?: string;
}

const NAME = /^[-\w]{1,64}$/;
const BURST = 60;
const REFILL_MS = 5000;

function refuse({ status, code = status * 100 + 1, description = STATUS_CODES[status], retryAfter }: Refusal): Reply {
  // ntfy itself never says how long to wait; a proxy in front of it may.
  const headers = retryAfter === undefined ? undefined : { "retry-after": `${retryAfter}` };
  return { status, headers, body: { code, http: status, error: description } };
}

function refusalOf(body: Payload): Refusal | undefined {
  const bad = (code: number, description: string) => ({ status: 400, code, description });
  const { topic = "", message = "", title = "", priority = 3, sequence_id = "none" } = body;
  if (Buffer.byteLength(JSON.stringify(body)) >= 8192) return { status: 413, code: 41303, description: "too large" };
  if (typeof priority !== "number") return bad(40024, "request body must be valid JSON");
  if (!NAME.test(topic)) return bad(40009, "topic invalid");
  if (!NAME.test(sequence_id)) return bad(40049, "sequence ID invalid");
  if (![1, 2, 3, 4, 5].includes(priority)) return bad(40007, "invalid priority parameter");
  if (Buffer.byteLength(title) > 1024) return bad(40057, "title too long");
  return Buffer.byteLength(message) > 4095 ? bad(40014, "attachments not allowed") : undefined;
}

/** Why ntfy would refuse this JSON publication, if it would. */
export function ntfyProblem(body: Payload): string | undefined {
  return refusalOf(body)?.description;
}

/** ntfy.sh gives Firebase the message twice and the title three times, in 4,000 bytes of Go's JSON. Android shows no more. */
export function isCutOnAndroid({ message = "", title = "" }: Payload): boolean {
  const size = (text: string) => Buffer.byteLength(JSON.stringify(text).replace(/[<>&\u2028\u2029]/g, "\\u0000"));
  return 2 * size(message) + 3 * size(title) > 3000;
}

function identify(request: FakeRequest) {
  const { method, path, query, raw, body } = request;
  const sends = method === "POST" && (path === "/" || query.has("filename"));
  if (query.has("filename")) {
    const { filename = "", message = "", priority = 3, "sequence-id": sequence_id, title } = Object.fromEntries(query);
    const text = message.replaceAll("\\n", "\n");
    Object.assign(body, { topic: path.slice(1), message: text, title, priority: Number(priority), sequence_id });
    request.files = [{ name: filename, data: raw }];
  }
  return { action: sends ? "publish" : path.slice(path.lastIndexOf("/") + 1), target: body.topic, sends };
}

/** A strict ntfy server, whose attachments are those of ntfy.sh unless `state` says otherwise. With a `token`, publishing needs it. */
export async function startFakeNtfy({ rateLimits = false, token = "" } = {}) {
  const messages: FakeNotification[] = [];
  const state = {
    rateLimits,
    /** Zero turns attachments off. */
    attachmentBytes: 2 * 2 ** 20,
    /** Topics that refuse every message. */
    broken: new Map<string, Refusal>(),
  };
  let fullAt = 0;

  function isThrottled(now: number): boolean {
    if (fullAt - now > (BURST - 1) * REFILL_MS) return true;
    fullAt = Math.max(fullAt, now) + REFILL_MS;
    return false;
  }

  function accessRefusal({ headers: { authorization }, target = "", at }: FakeRequest): Refusal | undefined {
    if (state.rateLimits && isThrottled(at)) return { status: 429 };
    if (token && authorization !== `Bearer ${token}`) return { status: authorization ? 401 : 403 };
    return state.broken.get(target);
  }

  function uploadRefusal({ files, raw }: FakeRequest): Refusal | undefined {
    if (!files || raw.length <= state.attachmentBytes) return undefined;
    return state.attachmentBytes > 0 ? { status: 413, code: 41301 } : { status: 400, code: 40014 };
  }

  function publish(request: FakeRequest): Reply {
    const { body, files, at } = request;
    const refusal = accessRefusal(request) ?? refusalOf(body) ?? uploadRefusal(request);
    if (refusal) return refuse(refusal);
    const { topic, title, priority = 3, sequence_id: sequenceId } = body;
    const id = `${messages.length + 1}`.padStart(12, "m");
    const whole: string = body.message?.trim() || "triggered";
    const message = isCutOnAndroid(body) ? whole.slice(0, 491) : whole;
    // A notification shows its title as the first line.
    const shown = { text: title ? `${title}\n${message}` : message, title, priority, quiet: priority < 3 };
    messages.push({ target: topic, id, ...shown, sequenceId, files, buttons: [], pings: [], edits: [], at, body });
    return { status: 200, body: { id, time: Math.floor(at / 1000), event: "message", topic, title, message } };
  }

  function handle(request: FakeRequest): Reply {
    if (request.sends) return publish(request);
    return request.path === "/v1/health" ? { status: 200, body: { healthy: true } } : refuse({ status: 404 });
  }

  const { server: _, ...server } = await startFakeServer({ identify, handle, refuse });
  const env = { NTFY_URL: server.url, ...(token && { NTFY_TOKEN: token }) };
  return { ...server, token, env, messages, state, waitFor: messageWaiter(messages) };
}

export type FakeNtfy = Awaited<ReturnType<typeof startFakeNtfy>>;
