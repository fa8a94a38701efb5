import type { Environment, Execution } from "../../model/execution.ts";
import type { Login } from "../../model/job.ts";

/** The question that a job asks in place of running, when the environment lacks one of its logins. */
export function askForLogin(logins: Login[], env: Environment): Execution | undefined {
  const missing = logins.find((login) => !env[login.env]);
  if (!missing) return undefined;
  const text = `The login for ${missing.site} is missing. Set ${missing.env} in .env and restart, then answer "done". Do not send its value here.`;
  return { output: { status: "needs-input", text }, evidence: { neverStarted: true } };
}

export function loginHeaders(logins: Login[], env: Environment): Record<string, string> {
  const entries = logins.map((login) => {
    const [name, value] = [login.header.toLowerCase(), env[login.env]?.trim() ?? ""];
    return [name, name === "authorization" && !value.includes(" ") ? `Bearer ${value}` : value];
  });
  return Object.fromEntries(entries);
}

/** What a page may echo of a header's value: all of it, the part after its scheme, or either in Base64. */
export function echoesOf(value: string): string[] {
  const parts = [value.trim(), value.trim().replace(/^\w+ +/, "")];
  return [...parts, ...parts.map((part) => Buffer.from(part).toString("base64"))];
}
