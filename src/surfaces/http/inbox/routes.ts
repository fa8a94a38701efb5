// The routes that speak other services' protocols. The key in the URL is their only credential.
import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { UserError } from "../../../core/errors.ts";
import type { Job } from "../../../core/job.ts";
import type { Core } from "../../../engine/core.ts";
import { recordLog } from "../../../engine/report.ts";
import { isBinary, printed } from "../../../kinds/command/exit.ts";
import { createCapture } from "../../../text/capture.ts";
import { acceptStart, type Commit, type createIntake } from "../intake.ts";
import { bearerOf, MAX_BODY_BYTES } from "../protocol.ts";
import { describeFailure, Refusal } from "../refusal.ts";
import { readBytes } from "../requests.ts";
import { alertGroupSchema, recordAlerts } from "./alerts.ts";
import { parseBody } from "./body.ts";
import { BURST, createKeyLookup, createRateLimit, PER_SECOND } from "./keys.ts";
import { readGotify, readWebhook } from "./messages.ts";

/** What Healthchecks keeps of a body, and announces to its clients. */
const PING_BODY_BYTES = 10_000;
const PING_HEAD_BYTES = 2000;
/** Room for a group of several thousand alerts. */
const MAX_MESSAGE_BYTES = 8 * MAX_BODY_BYTES;
const SIGNAL = /^(start|fail|log|\d+)$/;
const UUID = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i;

const word = z.coerce.string().optional().catch("unreadable");
const pushSchema = z.object({ status: word, msg: word, ping: z.coerce.number().catch(0) });

type Env = { Bindings: HttpBindings };

export function createInbox(core: Core, commit: Commit, accept: ReturnType<typeof createIntake>) {
  const inbox = new Hono<Env>({ strict: false });
  const jobsOf = createKeyLookup(core);
  const isWithinRate = createRateLimit(core);

  /** `busy` is the status after which the route's clients try again. */
  function admit([job, second]: Job[], { unknown = 404, busy = 429 }: { unknown?: 401 | 404; busy?: 429 | 503 } = {}) {
    if (!job) throw new Refusal(unknown, "not found");
    if (second) throw new Refusal(409, "ambiguous slug");
    if (isWithinRate(job)) return job;
    throw new Refusal(busy, `A key takes ${BURST} requests at once, and then ${PER_SECOND} a second.`);
  }

  /** A success is quiet, unless the job asks to hear of changes in its text. */
  const outputOf = (job: Job, text: string, failed: boolean) =>
    failed ? ({ text, status: "error" } as const) : { text, silent: job.notify !== "change" };

  inbox.on(["GET", "POST", "PUT"], ["/ping/:key", "/ping/:key/:first", "/ping/:key/:first/:second"], async (c) => {
    c.env.outgoing.setHeader("Ping-Body-Limit", PING_BODY_BYTES);
    const { key = "", first, second } = c.req.param() as Record<string, string | undefined>;
    const [slug, signal = ""] = second === undefined && SIGNAL.test(first ?? "") ? [undefined, first] : [first, second];
    const rid = c.req.query("rid")?.toLowerCase() ?? "";
    if (signal && !SIGNAL.test(signal)) throw new Refusal(404, "not found");
    if (slug !== slug?.toLowerCase() || Number(signal) > 255) throw new UserError("invalid url format");
    if (rid && !UUID.test(rid)) throw new UserError("invalid uuid format");
    const job = admit(slug === undefined ? jobsOf(key) : withSlug(jobsOf(key), slug));
    const text = await readPingBody(c.env.incoming, core.mask);

    if (signal === "start" || signal === "log") {
      if (text) await commit(() => recordLog(core, job.id, rid, text));
      if (signal === "start") await acceptStart(core, job, { rid }, commit);
    } else {
      const evidence = /^\d/.test(signal) ? { exitCode: Number(signal) } : {};
      await accept(job, { execution: { output: outputOf(job, text, signal === "fail"), evidence }, rid });
    }
    return sendText(c, 200, "OK");
  });

  inbox.all("/api/push/:key", async (c) => {
    const job = admit(jobsOf(c.req.param("key")));
    // Uptime Kuma reads only the query, but a failure that is sent in the body must not pass for a success.
    const { text: form, value } = await bodyOf(c);
    const { status, msg, ping } = pushSchema.parse({
      ...(value ?? Object.fromEntries(new URLSearchParams(form))),
      ...c.req.query(),
    });
    const failed = (status || "up") !== "up";
    const text = `${msg || (failed ? status : "OK")}${ping ? ` (${ping} ms)` : ""}`;
    const metrics = ping ? { response_ms: ping } : undefined;
    await accept(job, { execution: { output: { ...outputOf(job, text, failed), metrics } } });
    return c.json({ ok: true });
  });

  inbox.post("/message", async (c) => {
    const bearer = bearerOf(c.req.header("Authorization"));
    const job = admit(jobsOf(c.req.query("token") || c.req.header("X-Gotify-Key") || bearer), { unknown: 401 });
    const { execution, ...message } = readGotify((await bodyOf(c)).value ?? c.req.query()) ?? {};
    if (!execution) throw new UserError('The field "message" is required.');
    const { runId } = await accept(job, { execution });
    return c.json({ id: runId, appid: 1, ...message, date: new Date(core.clock.now()).toISOString() });
  });

  inbox.on(["POST", "PUT"], ["/alerts/:key", "/webhook/:key"], async (c) => {
    // Alertmanager tries again only after a status of 500 or above.
    const isForAlerts = c.req.path.startsWith("/alerts/");
    const job = admit(jobsOf(c.req.param("key")), { busy: isForAlerts ? 503 : 429 });
    const body = await bodyOf(c);
    const group = alertGroupSchema.safeParse(body.value).data;
    if (group) {
      await recordAlerts(core, commit, job, group);
      return c.text("ok");
    }
    const { reply, execution } = readWebhook(body);
    const { runId } = await accept(job, { execution });
    if (reply === "none") return c.req.query("wait") === "true" ? c.json({ id: `${runId}` }) : c.body(null, 204);
    return reply === "object" ? c.json({}) : c.text("ok");
  });

  // Left to the rest of the API, these would be told that they lack a token.
  for (const [path, methods] of Object.entries({
    "/message": "POST",
    "/alerts/:key": "POST, PUT",
    "/webhook/:key": "POST, PUT",
    "/ping/:key": "GET, HEAD, POST, PUT",
  })) {
    inbox.all(path, (c) => {
      c.env.outgoing.setHeader("Allow", methods);
      throw new Refusal(405, `This route takes ${methods}.`);
    });
  }
  for (const path of ["/ping/*", "/api/push/*", "/alerts/*", "/webhook/*"]) {
    inbox.all(path, () => {
      throw new Refusal(404, "not found");
    });
  }

  inbox.onError((error, c) => {
    const { status, message } = describeFailure(core, c, error);
    if (c.req.path.startsWith("/api/push/")) return c.json({ ok: false, msg: message }, status);
    if (!c.req.path.startsWith("/message")) return sendText(c, status, message);
    const errorDescription = status === 401 ? 'The token is missing or wrong. "whileaway url ID" prints it.' : message;
    return c.json({ error: STATUS_CODES[status], errorCode: status, errorDescription }, status);
  });
  return inbox;
}

/** Pings come by the thousand, and a Response with a body would cost a stream for each. */
function sendText({ env: { outgoing } }: Context<Env>, status: number, text: string): Response {
  outgoing.statusCode = status;
  outgoing.setHeader("Content-Type", "text/plain; charset=utf-8").end(text);
  return RESPONSE_ALREADY_SENT;
}

async function bodyOf(c: Context<Env>) {
  const bytes = await readBytes(c.env.incoming, MAX_MESSAGE_BYTES);
  return parseBody(bytes, c.req.header("Content-Type") ?? "");
}

/** A slug is a job's id. Healthchecks makes slugs from names, so a name in that form also counts. */
function withSlug(jobs: Job[], slug: string): Job[] {
  const byId = jobs.filter(({ id }) => id.toLowerCase() === slug);
  return byId.length > 0 ? byId : jobs.filter(({ name }) => name.toLowerCase().match(/\w+/g)?.join("-") === slug);
}

/** A long body is cut and never refused. It keeps its end as well as its start, since a log ends with the error. */
async function readPingBody(request: IncomingMessage, mask: Core["mask"]): Promise<string> {
  if (!request.headers["transfer-encoding"] && !Number(request.headers["content-length"])) return "";
  const capture = createCapture();
  for await (const chunk of request) capture.add(chunk);
  // Masking comes before the cut, since half a secret would not be recognised.
  const text = isBinary(capture) ? "(binary data)" : mask(printed(capture));
  const bytes = Buffer.from(text);
  if (bytes.length <= PING_BODY_BYTES) return text;
  const mark = "\n[… cut …]\n";
  const end = bytes.subarray(PING_HEAD_BYTES + Buffer.byteLength(mark) - PING_BODY_BYTES);
  return `${bytes.subarray(0, PING_HEAD_BYTES)}`.replace(/\uFFFD$/, "") + mark + `${end}`.replace(/^\uFFFD+/, "");
}
