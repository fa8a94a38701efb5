import { expect, onTestFinished, test } from "vitest";
import { createHome } from "../support/bot-process.ts";
import { freePort } from "../support/free-port.ts";

const TOKEN = "the-token-of-senders";
const RESULTS = 110;

test("a backlog that is larger than the bot's memory is warned of, and /pending lists all of it", async () => {
  const port = await freePort();
  const env = { WHILEAWAY_HTTP: `${port}`, WHILEAWAY_HTTP_TOKEN: TOKEN, NODE_OPTIONS: "--max-old-space-size=90" };
  const home = createHome("jobs:\n  dump: { expect: true }\n", env);
  onTestFinished(home.close);
  const bot = home.start();
  await bot.waitFor("Listening on", 60_000);
  await home.cli("hold", "1h");
  const call = (path, init = {}) =>
    fetch(`http://127.0.0.1:${port}${path}`, { headers: { Authorization: `Bearer ${TOKEN}` }, ...init });

  const body = "a line of the dump\n".repeat(55_000);
  for (let sent = 0; sent < RESULTS; sent++) await (await call("/jobs/dump/results", { method: "POST", body })).text();
  await bot.waitFor(/10\d MB/, 60_000);
  const receipts = await (await call("/pending")).json();
  expect(receipts.map(({ text }) => text.length)).toEqual(Array(RESULTS).fill(body.length - 1));
}, 180_000);
