import { timingSafeEqual } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { accepts } from "hono/accepts";
import { channelNamed } from "../../core/catalog.ts";
import { UserError } from "../../core/errors.ts";
import type { Page } from "../../core/page.ts";
import { hold, release } from "../../engine/actions.ts";
import type { Core } from "../../engine/core.ts";
import { LedgerError } from "../../ledger/sql.ts";
import { pendingPage } from "../../pages/pending.ts";
import { pendingReceipts } from "../../pages/receipts.ts";
import { runbookData, runbookPage } from "../../pages/runbook.ts";
import { findJob, type Snapshot } from "../../pages/snapshot.ts";
import { sha256 } from "../../secrets/sha256.ts";
import { pageToMarkdown } from "../../text/markdown-page.ts";
import { oneLine } from "../../text/text.ts";
import { createIntake } from "./intake.ts";
import { Refusal } from "./refusal.ts";
import { readBusy, readReport } from "./requests.ts";

const JSON_TYPE = "application/json";
const MARKDOWN_TYPE = "text/markdown";

export interface ApiSources {
  core: Core;
  snapshot(): Snapshot;
  /** Why the scheduler is not healthy, if it is not. */
  problem(): string | undefined;
}

export function createApi({ core, snapshot, problem }: ApiSources, token: string) {
  const api = new Hono<{ Bindings: HttpBindings }>({ strict: false });
  const hasToken = tokenCheck(token);
  const accept = createIntake(core);

  api.get("/healthz", (c) => {
    const cause = problem();
    return c.json({ ok: !cause, problem: hasToken(c) ? cause : undefined }, cause ? 503 : 200);
  });

  api.use((c, next) => {
    if (hasToken(c)) return next();
    c.header("WWW-Authenticate", "Bearer");
    throw new Refusal(401, 'Send the header "Authorization: Bearer TOKEN", with the bot\'s WHILEAWAY_HTTP_TOKEN.');
  });

  api.post("/jobs/:id/results", async (c) => {
    const job = jobOf(snapshot(), c.req.param("id"));
    return c.json(await accept(job, await readReport(c.env.incoming)), 202);
  });

  api.get("/jobs/:id/runbook", (c) => {
    const now = snapshot();
    const job = jobOf(now, c.req.param("id"));
    return wantsJson(c, MARKDOWN_TYPE) ? c.json(runbookData(now, job)) : markdown(c, runbookPage(now, job));
  });

  api.get("/pending", (c) =>
    wantsJson(c, JSON_TYPE) ? c.json(pendingReceipts(snapshot())) : markdown(c, pendingPage(snapshot(), "all")),
  );

  api.on(["PUT", "DELETE"], "/busy", async (c) => {
    const { durationMs, channel } = await readBusy(c.env.incoming, c.req.query());
    const address =
      channel === undefined ? undefined : found(() => channelNamed(core.catalog().channels, channel)).address;
    if (c.req.method === "DELETE") return c.json({ released: release(core, "busy", address) });
    return c.json({ until: new Date(hold(core, "busy", durationMs, address)).toISOString() });
  });

  for (const [path, routes] of routesByPath(api.routes)) api.all(path, otherMethods(routes));
  api.notFound((c) => c.json({ error: "There is no such route. Results go to POST /jobs/ID/results." }, 404));
  api.onError((error, c) => {
    const status = statusOf(error);
    if (status === 500 && !c.env.incoming.errored) core.log("error", error.stack ?? error.message);
    if (status === 503) c.header("Retry-After", "1");
    return c.json({ error: oneLine(core.mask(error.message), 1000) }, status);
  });
  return api;
}

/** Digests have one length, so the comparison takes the same time whatever was sent. */
function tokenCheck(token: string): (c: Context) => boolean {
  const digest = (text: string) => Buffer.from(sha256(text, "hex"));
  const expected = digest(token);
  return (c) =>
    timingSafeEqual(expected, digest(/^Bearer +(.*)$/i.exec(c.req.header("Authorization") ?? "")?.[1] ?? ""));
}

function statusOf(error: Error) {
  if (error instanceof Refusal) return error.status;
  if (error instanceof LedgerError) return 503;
  return error instanceof UserError ? 400 : 500;
}

function routesByPath(routes: { path: string; method: string }[]): Map<string, string[]> {
  const methods = new Map<string, string[]>();
  for (const { path, method } of routes)
    if (method !== "ALL") methods.set(path, [...(methods.get(path) ?? []), method]);
  return methods;
}

function otherMethods(allowed: string[]): MiddlewareHandler {
  return (c) => {
    c.header("Allow", allowed.join(", "));
    throw new Refusal(405, `This route takes ${allowed.join(" or ")}.`);
  };
}

/** What a look-up cannot find is a 404. */
function found<T>(lookUp: () => T): T {
  try {
    return lookUp();
  } catch (error) {
    throw error instanceof UserError ? new Refusal(404, error.message) : error;
  }
}

const jobOf = (snapshot: Snapshot, typed: string) => found(() => findJob(snapshot, typed));

function wantsJson(c: Context, usual: string): boolean {
  c.header("Vary", "Accept");
  const supports = usual === JSON_TYPE ? [JSON_TYPE, MARKDOWN_TYPE] : [MARKDOWN_TYPE, JSON_TYPE];
  return accepts(c, { header: "Accept", supports, default: usual }) === JSON_TYPE;
}

function markdown(c: Context, page: Page): Response {
  return c.body(`${pageToMarkdown(page).trimEnd()}\n`, 200, { "Content-Type": `${MARKDOWN_TYPE}; charset=utf-8` });
}
