// Reads the values of a check. They are kept as they were written, since any of them can be a `${NAME}`.
import { isIP } from "node:net";
import { at, refuse } from "../../config/problems.ts";
import { UserError } from "../../core/errors.ts";
import type { StoredJob } from "../../core/job.ts";
import { parseUrl } from "../../core/settings.ts";
import { stepsOf } from "../../text/json-path.ts";
import { formatDuration, parseDuration } from "../../time/duration.ts";
import type { CheckTask } from "./declaration.ts";

export const DEFAULT_STATUS = ["2xx"];
export const DEFAULT_MAX_USED = "90%";
const DEFAULT_CERT_DAYS = 14;

/** The keys that each type of check takes. The first names its target. */
const KEYS = {
  http: ["url", "status", "contains", "json", "equals", "within", "method", "body", "headers", "certDays", "insecure"],
  tcp: ["url", "within"],
  dns: ["dns", "server", "equals", "within"],
  disk: ["disk", "maxUsed"],
};

export function typeOf({ url = "", dns, disk }: CheckTask): keyof typeof KEYS {
  if (disk) return "disk";
  if (dns) return "dns";
  return /^\s*tcp:/i.test(url) ? "tcp" : "http";
}

export function methodOf({ method, body }: CheckTask): string {
  return method ?? (body === undefined ? "GET" : "POST");
}

/** A certificate that is accepted whatever its dates gets no warning, unless the check asks for one. */
export function certDaysOf({ certDays, insecure }: CheckTask): number {
  return certDays ?? (insecure ? 0 : DEFAULT_CERT_DAYS);
}

/** The lowest and highest status of "200", "2xx" or "200-299". */
export function parseStatus(text: string): [least: number, most: number] {
  const [, first = "", last = first] = /^([1-5](?:\d\d|xx))(?:-([1-5]\d\d))?$/.exec(text.trim().toLowerCase()) ?? [];
  const [least, most] = [Number(first.replace("xx", "00")), Number(last.replace("xx", "99"))];
  if (first && least <= most) return [least, most];
  throw new UserError("Write a status like 200, 3xx or 200-299, or a list like [200, 401].");
}

export function parsePercent(text: string): number {
  const [, amount, sign] = /^(\d+(?:\.\d+)?) ?(%)?$/.exec(text.trim()) ?? [];
  // A bare 0.9 is more likely meant as 90% than as less than 1%.
  if (Number(amount) < 100 && (sign || Number(amount) >= 1)) return Number(amount);
  throw new UserError("Write a percentage below 100, such as 90%.");
}

/** A host with or without a port. It is parsed as a web address, which gives each host one spelling. */
export function parseHost(text: string): { url: URL; port?: number } {
  const authority = isIP(text) === 6 ? `[${text}]` : text;
  const form = /^(?:\[[\da-f:.]+\]|[^\s/:@?#\\]+)(?::([1-9]\d*))?$/i.exec(authority);
  if (!form || !URL.canParse(`http://${authority}`))
    throw new UserError("Write a host's name or address, with no path.");
  return { url: new URL(`http://${authority}`), port: form[1] ? Number(form[1]) : undefined };
}

export function parseTcp(url: string): URL {
  const authority = /^tcp:\/\/([^/@]+:\d+)\/?$/i.exec(url.trim())?.[1];
  if (!authority) throw new UserError("Write a host and a port, as in tcp://nas:5432.");
  return parseHost(authority).url;
}

export function validateCheck(task: CheckTask, { timeoutMs }: StoredJob): void {
  const { kind, ...given } = task;
  const [target, rival] = (["url", "dns", "disk"] as const).filter((name) => task[name]);
  if (!target) refuse([], 'It has nothing to check. Add "url", "dns" or "disk".');
  if (rival) refuse([rival], `It has both "${target}" and "${rival}", and can check only one. Make it two jobs.`);
  const type = typeOf(task);
  for (const [name, value] of Object.entries(given)) {
    if (!KEYS[type].includes(name)) refuse([name], `A ${type} check takes only: ${KEYS[type].join(", ")}.`);
    if (Array.isArray(value) && value.length === 0) refuse([name], "It is empty.");
  }
  const { url = "", within, maxUsed = DEFAULT_MAX_USED } = task;
  if (within && at(["within"], () => parseDuration(within)) > timeoutMs) {
    refuse(["within"], `The job's timeout of ${formatDuration(timeoutMs)} would end the check first. Raise timeout.`);
  }
  if (type === "http") validateHttp(task);
  if (type === "tcp") at(["url"], () => parseTcp(url));
  if (type === "dns") validateDns(task);
  if (type === "disk") at(["maxUsed"], () => parsePercent(maxUsed));
}

function validateHttp({ url = "", status = [], contains, json, equals, method }: CheckTask): void {
  at(["url"], () => parseUrl(url, ["https", "http", "tcp"]));
  for (const one of status) at(["status"], () => parseStatus(one));
  if (contains?.includes("")) refuse(["contains"], "It is empty, so every response would pass.");
  if (json) at([], () => stepsOf(json));
  if (equals && !json) refuse(["equals"], 'It needs "json", the path of the value. To look for text, use "contains".');
  if (method === "HEAD" && (contains || json)) refuse(["method"], "The answer to HEAD has no body to look into.");
}

function validateDns({ dns = "", server, equals = [] }: CheckTask): void {
  if (isIP(dns) || at(["dns"], () => parseHost(dns)).port) refuse(["dns"], "Write a host's name, such as nas.lan.");
  if (server) at(["server"], () => parseHost(server));
  if (!equals.every((address) => isIP(address)))
    refuse(["equals"], "Write an IPv4 or IPv6 address, or a list of them.");
}
