import { lookup } from "node:dns/promises";
import { UserError } from "../core/errors.ts";
import type { Environment } from "../core/execution.ts";
import { isOnSite, type Reach, refusalOf } from "../core/permissions.ts";
import { networkFailure, withDeadline } from "../net/network.ts";
import { createMask } from "../secrets/mask.ts";
import { oneLine } from "../text/text.ts";
import { untilAborted } from "./abort.ts";
import { isPrivateAddress } from "./address.ts";
import { exchange, type WebRequest, type WebResponse } from "./exchange.ts";
import { loginHeaders, type Secrets, secretsSent } from "./logins.ts";

const REQUEST_MS = 30_000;
const MAX_REDIRECTS = 10;
const MAX_REFUSALS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const DEFAULT_HEADERS = { "user-agent": "Mozilla/5.0 (compatible; whileaway)" };

/** The only way from a job to the web. No error of its own holds a URL's path or query, where secrets live. */
export class Guard {
  readonly reach: Reach;
  readonly env: Environment;
  /** What must be masked in whatever comes back. */
  readonly secrets: Secrets;
  readonly #homeHeaders: Record<string, string>;
  readonly #refused = new Set<string>();

  /** `homeHeaders` go to a watch's own host alone. */
  constructor(reach: Reach, env: Environment, homeHeaders: Record<string, string> = {}) {
    this.reach = reach;
    this.env = env;
    this.#homeHeaders = homeHeaders;
    this.secrets = secretsSent(reach, homeHeaders, env);
  }

  /** For a run's evidence. */
  get refused(): string[] | undefined {
    return this.#refused.size > 0 ? [...this.#refused] : undefined;
  }

  /** Records a refusal, and returns the error that tells it. */
  refuse(method: string, url: URL, reason: string): UserError {
    // A redirect can put a login into a host's name, which is then in lower case.
    const [values = [], logins] = this.secrets.map((list) => list.map((secret) => secret.toLowerCase()));
    const mask = createMask(values, logins);
    const refusal = `${oneLine(`${method} ${mask(url.host || url.protocol)}`, 100)}: ${reason}`;
    if (this.#refused.size < MAX_REFUSALS) this.#refused.add(refusal);
    return new UserError(`Refused ${refusal}.`);
  }

  /** Follows redirects, judging each like a new request. Any HTTP status is an answer; the rest is a UserError. */
  fetch(request: WebRequest, signal: AbortSignal): Promise<WebResponse> {
    return withDeadline({ limitMs: REQUEST_MS, who: "The site", stopping: signal }, async (deadline) => {
      let next = request;
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const response = await this.#send(next, deadline).catch(explain);
        if (!REDIRECTS.includes(response.status) || !response.headers.location) return response;
        next = redirected(next, response.status, response.headers.location);
      }
      throw new UserError(`The site redirected more than ${MAX_REDIRECTS} times.`);
    });
  }

  async #send(request: WebRequest, signal: AbortSignal): Promise<WebResponse> {
    const { method } = request;
    const url = new URL(request.url);
    url.username = url.password = "";
    const refusal = refusalOf(this.reach, method, url);
    if (refusal) throw this.refuse(method, url, refusal);

    const addresses = await untilAborted(lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true }), signal);
    const privacy = addresses.map(({ address }) => isPrivateAddress(address));
    if (privacy.includes(true) && !this.reach.privateSites.some((site) => isOnSite(url, site))) {
      throw this.refuse(method, url, "a private address, and jobs.yaml does not name this host in full");
    }

    const atHome = this.reach.home !== undefined && isSameSite(this.reach.home, url);
    const logins = this.reach.login.filter(({ site }) => isOnSite(url, site));
    if (logins.length > 0 && url.protocol === "http:" && privacy.includes(false) && !atHome) {
      throw this.refuse(method, url, "its login would cross the internet unencrypted; use https");
    }
    const granted = { ...(atHome ? this.#homeHeaders : {}), ...loginHeaders(logins, this.env) };
    const headers = { ...DEFAULT_HEADERS, ...request.headers, ...granted };
    return exchange({ ...request, url, headers }, addresses, signal);
  }
}

/** The same origin, or its upgrade to HTTPS. */
function isSameSite(from: URL, to: URL): boolean {
  return to.host === from.host && (to.protocol === from.protocol || to.protocol === "https:");
}

function redirected(request: WebRequest, status: number, location: string): WebRequest {
  // Header bytes arrive as Latin-1, and sites send UTF-8.
  const target = Buffer.from(location, "latin1").toString();
  if (!URL.canParse(target, request.url.href)) throw new UserError("The site redirected to something that is no URL.");
  const url = new URL(target, request.url);
  const { cookie, authorization, ...harmless } = request.headers;
  const headers = isSameSite(request.url, url) ? request.headers : harmless;
  const becomesGet = status === 303 || (status < 303 && request.method === "POST");
  return becomesGet ? { url, method: "GET", headers } : { ...request, url, headers };
}

/** In our own words: a library's message may quote the URL or a header. */
function explain(error: Error & { cause?: { code?: string; message?: string } }): never {
  if (error instanceof UserError) throw error;
  const reason = error.cause?.message === "bad port" ? "browsers bar that port" : networkFailure(error).reason;
  throw new UserError(`The page could not be fetched: ${reason}${error.cause?.code ? ` (${error.cause.code})` : ""}.`);
}
