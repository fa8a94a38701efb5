import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import type { StoredJob } from "../../core/job.ts";
import type { JsonValue } from "../../core/json.ts";
import { ANY_SITE, type Reach, reachOf } from "../../core/permissions.ts";
import { lazy } from "../../host/lazy.ts";
import { describeStatus } from "../../net/network.ts";
import { isSecure } from "../../net/settings.ts";
import { createMask, type Mask } from "../../secrets/mask.ts";
import { parseJson, pickJson } from "../../text/json-path.ts";
import type { WebRequest } from "../../web/exchange.ts";
import { Guard } from "../../web/guard.ts";
import { ownHeaders } from "../../web/logins.ts";
import { expiryWarning } from "./certificate.ts";
import type { CheckTask } from "./declaration.ts";
import { quoted, shownHost } from "./describe.ts";
import { lookUp } from "./lookup.ts";
import type { CheckContext, Observation } from "./observation.ts";
import { certDaysOf, DEFAULT_STATUS, methodOf, parseStatus } from "./options.ts";

const loadContent = lazy(() => import("../../web/content.ts"));

export async function observeHttp(job: StoredJob, task: CheckTask, context: CheckContext): Promise<Observation> {
  const written = job.written as CheckTask;
  const request = requestOf(task);
  const guard = new Guard(reachFor(job, request), context.env, ownHeaders(task, request.url), task.insecure);
  const ranges = (task.status ?? DEFAULT_STATUS).map(parseStatus);
  const isWanted = (status: number) => ranges.some(([least, most]) => least <= status && status <= most);
  const needsBody = Boolean(task.contains || task.json);

  let soonest: { host: string; expiresAt: number } | undefined;
  function noteCertificate(socket: Socket, url: URL): void {
    if (!isSecure(url) || certDaysOf(task) === 0) return;
    const expiresAt = Date.parse((socket as TLSSocket).getPeerX509Certificate()?.validTo ?? "");
    const host = url.host === request.url.host ? shownHost(written) : url.host;
    if (expiresAt < (soonest?.expiresAt ?? Infinity)) soonest = { host, expiresAt };
  }

  // A look-up can wait for its turn behind those of other checks, which must not count against this site.
  let lookingUpMs = 0;
  function timedLookUp(host: string) {
    const askedAt = performance.now();
    return lookUp(host).finally(() => (lookingUpMs += performance.now() - askedAt));
  }

  const sentAt = performance.now();
  const options = { stopsAt: isWanted, dropsBody: !needsBody, onConnect: noteCertificate, lookUp: timedLookUp };
  const response = await guard.follow(request, context.signal, options).catch((error: Error) => {
    if (!guard.refused) throw error;
    return error;
  });
  if (response instanceof Error)
    return { passed: false, found: response.message, evidence: { refused: guard.refused } };
  const tookMs = performance.now() - sentAt - lookingUpMs;

  const { status } = response;
  const mask: Mask = (text) => context.mask(createMask(...guard.secrets)(text));
  const body = needsBody ? (await loadContent()).textOf(response) : "";
  const document = task.json ? parseJson(body) : undefined;
  // An error page never holds what is expected, so that is not worth saying. A health report beside a 503 is.
  const faults = [
    ...(isWanted(status) ? missingTexts(body, task, written) : []),
    ...(task.json && (isWanted(status) || document !== undefined) ? jsonFaults(document, task, written, mask) : []),
  ];

  return {
    passed: isWanted(status) && faults.length === 0,
    found: [isWanted(status) ? `HTTP ${status}` : describeStatus(status), ...faults].join(", "),
    tookMs,
    evidence: {
      httpStatus: status,
      warning: soonest && expiryWarning(soonest, certDaysOf(task), context.startedAt, job.timezone),
    },
  };
}

function requestOf(task: CheckTask): WebRequest {
  const { url = "", body } = task;
  const type = /^\s*[{[]/.test(body ?? "") ? "application/json" : "application/x-www-form-urlencoded";
  // A cache on the way must ask the site again, or it would answer for a site that is down.
  const headers = { "cache-control": "max-age=0", ...(body !== undefined && { "content-type": type }) };
  return { url: new URL(url), method: methodOf(task), headers, body };
}

/**
 * Unlike a watch, a check follows a redirect to another port of its host or to any public site, since a login page
 * there is the usual answer of a healthy service. Naming a method in the check is the permission to use it.
 */
function reachFor(job: StoredJob, { url }: WebRequest): Reach {
  const { sites, privateSites, ...rest } = reachOf(job, url);
  return {
    ...rest,
    interact: true,
    sites: [url.hostname, ...sites, ANY_SITE],
    privateSites: job.byAgent ? privateSites : [url.hostname, ...privateSites],
  };
}

function missingTexts(body: string, { contains = [] }: CheckTask, written: CheckTask): string[] {
  const shown = (index: number) => quoted(written.contains?.[index] ?? "");
  return contains.flatMap((text, index) => (body.includes(text) ? [] : `without ${shown(index)}`));
}

/** A path with `*` picks several values, and each of them must pass. */
function jsonFaults(document: JsonValue | undefined, task: CheckTask, written: CheckTask, mask: Mask): string[] {
  if (document === undefined) return ["not JSON"];
  const values = pickJson([document], task.json);
  if (values.length === 0) return [`${written.json} is missing`];
  const passes = (value: JsonValue) =>
    task.equals?.some((wanted) => isEqual(value, wanted)) ?? (value !== null && value !== false);
  const wrong = values.find((value) => !passes(value));
  return wrong === undefined ? [] : [`${written.json} is ${quoted(mask(asText(wrong)))}`];
}

const asText = (value: JsonValue) => (typeof value === "string" ? value : JSON.stringify(value));

/** `wanted` is text, as all of jobs.yaml is. It is read as JSON to compare it with a number, so that 1.0 equals 1. */
function isEqual(value: JsonValue, wanted: string): boolean {
  return typeof value === "string" ? value === wanted : asText(value) === JSON.stringify(parseJson(wanted));
}
