import type { Allow, StoredJob, WatchTask } from "./job.ts";

/** What the guarded fetch enforces for one watch, or for one model's tools. */
export interface Reach extends Allow {
  /** A watch's own URL. */
  home?: URL;
  /** The sites that a person named in full. Only these may be at a private address. */
  privateSites: string[];
}

/** `watchUrl` is given for a watch, also one that is a prompt's input, and never for a model's tools. */
export function reachOf(job: Pick<StoredJob, "allow" | "origin" | "written">, watchUrl?: URL): Reach {
  const proposedByModel = job.origin === "chat" && job.written.kind === "prompt";
  const sites = [...job.allow.sites, ...(watchUrl ? withPorts(watchUrl.hostname, watchUrl) : [])];
  const privateSites = proposedByModel ? [] : sites.filter((site) => !site.startsWith("*."));
  if (watchUrl) sites.push(...withPorts(wwwTwin(watchUrl.hostname), watchUrl));
  return { ...job.allow, home: watchUrl, sites, privateSites };
}

/** With no port written, a site may move between HTTP and HTTPS. */
function withPorts(hostname: string, { port }: URL): string[] {
  return (port ? [port] : ["80", "443"]).map((one) => `${hostname}:${one}`);
}

function wwwTwin(hostname: string): string {
  return hostname.startsWith("www.") ? hostname.slice("www.".length) : `www.${hostname}`;
}

/** `host` is that host on any port, `host:port` one port, and `*.host` anything under the host. */
export function isOnSite(url: URL, site: string): boolean {
  const [, wildcard, host = "", port] = /^(\*\.)?(.*?)(?::(\d+))?$/s.exec(site) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  if (!URL.canParse(`http://${host}`)) return false;
  // Parsing gives both names one spelling: lower case, punycode, the shortest form of an address.
  const { hostname } = new URL(`http://${host}`);
  return wildcard ? url.hostname.endsWith(`.${hostname}`) : url.hostname === hostname;
}

/** Why a request may not be made, judged before its host is looked up. */
export function refusalOf(reach: Reach, method: string, url: URL): string | undefined {
  if (url.protocol !== "http:" && url.protocol !== "https:") return "only http and https are allowed";
  if (!reach.sites.some((site) => isOnSite(url, site))) return "not in allow.sites";
  if (method === "GET") return reach.read ? undefined : "allow.read is off";
  return reach.interact ? undefined : "allow.interact is off";
}

/** A job's watch as it was written, which may be a prompt's input. */
export function writtenWatch({ written }: Pick<StoredJob, "written">): WatchTask | undefined {
  const task = written.kind === "prompt" ? written.input : written;
  return task?.kind === "watch" ? task : undefined;
}

export function shownSite({ writtenAs }: Allow, site: string): string {
  return writtenAs?.find(([value]) => value === site)?.[1] ?? site;
}

const UNSANDBOXED = "not sandboxed: it can do whatever the user that runs it can";

/** The runbook's line. */
export function describePermissions(job: StoredJob): string {
  const { written } = job;
  switch (written.kind) {
    case "command":
      return `A command is ${UNSANDBOXED}.`;
    case "function":
      return `A function is ${UNSANDBOXED}.`;
    case "message":
      return "None needed: it only posts its text.";
    case "expect":
      return "None needed: it runs nothing here.";
    case "watch":
      return `It may ${describeReach(job, written)}.`;
    case "prompt": {
      const { input } = written;
      const model = `The model may ${describeReach(job)}.`;
      if (!input) return model;
      return `${model} Its input ${input.kind === "watch" ? `may ${describeReach(job, input)}` : `command is ${UNSANDBOXED}`}.`;
    }
  }
}

function describeReach(job: StoredJob, watch?: WatchTask): string {
  const { read, interact, login, browser, sites, privateSites } = reachOf(job);
  const shown = (site: string) => shownSite(job.allow, site);
  const places = [...(watch ? [describeHome(watch.url)] : []), ...sites.map(shown)];
  if (places.length === 0 || !(read || interact)) return "reach no site";
  const verb = read ? (interact ? "read and send to (any method)" : "read (GET only)") : "send to (any method but GET)";
  const opened = [...(watch ? ["its own host"] : []), ...privateSites.map(shown)];
  return [
    `${verb} ${places.join(", ")}`,
    opened.length > 0 ? `private addresses only for ${opened.join(", ")}` : "no private addresses",
    login.length > 0 ? `login ${login.map(({ env, site }) => `${env} for ${shown(site)}`).join(", ")}` : "no login",
    browser === "isolated" ? "isolated browser" : "no browser",
  ].join("; ");
}

function describeHome(url: string): string {
  // Not parsed as a URL, so that a `${NAME}` in it stays as it was written.
  const host = /^https?:\/\/(?:[^/?#]*@)?([^/?#]+)/i.exec(url)?.[1] ?? "the host of its URL";
  return /^([\d.]+|\[.*\])(:\d+)?$/.test(host) ? host : `${host} (with or without www)`;
}
