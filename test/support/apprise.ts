import { spawnSync } from "node:child_process";
import { type FakeRequest, startFakeServer } from "./fake-server.ts";

export function isInstalled(program: string): boolean {
  const isThere = spawnSync("sh", ["-c", `command -v ${program}`]).status === 0;
  if (!isThere) process.stderr.write(`${program} is not on PATH: the tests that need it are skipped.\n`);
  return isThere;
}

/** A service for the real `apprise` program to post to, by its json:// scheme. */
export async function startJsonService() {
  const messages: { target: string; text: string; type: string; pings: string[] }[] = [];
  const server = await startFakeServer({
    identify: ({ path }: FakeRequest) => ({ action: "notify", target: path, sends: true }),
    handle({ path, body }) {
      const text = `${body.title}\n${body.message}`;
      messages.push({ target: path, text, type: body.type, pings: text.match(/(?<!\w)@\w+|<!\w+/g) ?? [] });
      return { status: 200 };
    },
    refuse: ({ status }) => ({ status }),
  });
  const path = "/hook-0123456789abcdef";
  return Object.assign(server, { messages, path, target: `${server.url.replace("http", "json")}${path}` });
}
