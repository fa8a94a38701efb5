// A check in words. These functions take the task as it was written, so the value of a `${NAME}` is never shown.
import type { StoredJob } from "../../core/job.ts";
import { shownSite } from "../../core/permissions.ts";
import { oneLine } from "../../text/text.ts";
import type { CheckTask } from "./declaration.ts";
import { DEFAULT_MAX_USED, DEFAULT_STATUS, methodOf, typeOf } from "./options.ts";

const QUOTED_LENGTH = 80;

export const quoted = (text: string) => `"${oneLine(text, QUOTED_LENGTH)}"`;

export function subjectOf({ url, dns, disk }: CheckTask): string {
  return url ?? dns ?? disk ?? "";
}

/** Messages name only the host, because the rest of a URL can hold a secret of no known shape. */
export function shownHost({ url = "" }: CheckTask): string {
  return /^\s*(?:\w+:\/\/)?(?:[^/?#]*@)?([^/?#]*)/.exec(url)?.[1] ?? "";
}

export function describeExpected(task: CheckTask): string {
  return [...conditionsOf(task), ...(task.within ? [`within ${task.within}`] : [])].join(", ");
}

function conditionsOf(task: CheckTask): string[] {
  const { status = DEFAULT_STATUS, contains = [], json, equals, dns, server, disk, maxUsed = DEFAULT_MAX_USED } = task;
  switch (typeOf(task)) {
    case "http":
      return [
        `HTTP ${status.join(" or ")} from ${shownHost(task)}`,
        ...contains.map((text) => `containing ${quoted(text)}`),
        ...(json ? [`${json} is ${equals?.map(quoted).join(" or ") ?? "set"}`] : []),
      ];
    case "tcp":
      return [`a connection to ${shownHost(task)}`];
    case "dns":
      return [`${equals?.join(" and ") ?? "an address"} for ${dns}${server ? ` from ${server}` : ""}`];
    case "disk":
      return [`at most ${maxUsed.replace(/(?<=\d)$/, "%")} of ${disk} in use`];
  }
}

export function describeAccess(task: CheckTask, { allow }: StoredJob): string {
  switch (typeOf(task)) {
    case "http": {
      const places = ["any public site", ...allow.sites.map((site) => shownSite(allow, site))];
      const logins = allow.login.map(({ env, site }) => `; login ${env} for ${shownSite(allow, site)}`);
      const trust = task.insecure ? ", whatever its certificate," : "";
      return `It may send ${methodOf(task)} to ${shownHost(task)}${trust} and follow redirects to ${places.join(", ")}${logins.join("")}.`;
    }
    case "tcp":
      return "It opens a connection, and sends nothing.";
    case "dns":
      return "It only looks up the name.";
    case "disk":
      return "It only runs df on the path.";
  }
}
