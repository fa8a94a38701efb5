import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DISCORD_CHANNEL } from "../support/fake-discord.ts";
import { until } from "../support/fake-server.ts";
import { CHANNELS, createStage } from "../support/stage.ts";

const job = (command, to = "me", schedule = '"@reboot"') =>
  `jobs:\n  backup:\n    schedule: ${schedule}\n    command: ${JSON.stringify(command)}\n    to: ${to}\n`;
const holding = (fake, text) => fake.messages.filter((message) => !message.ephemeral && message.text.includes(text));
const receipts = (home) => expect.poll(() => home.json("runs", "backup"), { timeout: 40_000 });
const sends = (fake) => fake.requests.filter((request) => request.sends);

test("with Discord down, Telegram gets the result, and Discord gets it once after kill -9 and its return", async () => {
  const { home, telegram, discord } = await createStage(job("echo ran >> ran.txt; echo 12 GB saved", "[me, ops]"));
  await discord.down();
  const bot = home.start();
  await telegram.waitFor("12 GB saved");
  await receipts(home).toMatchObject([{ status: "ok", delivered: false, deliveryFailed: true }]);
  telegram.say("/pending");
  expect((await telegram.waitFor(/ops/)).text).toMatch(/refused/i);

  await bot.kill("SIGKILL");
  home.start();
  await discord.up();
  await receipts(home).toMatchObject([{ status: "ok", delivered: true, deliveryFailed: false }]);
  expect(holding(discord, "12 GB saved").map(({ text }) => text)).toEqual(["✅ backup\n12 GB saved"]);
  expect(holding(telegram, "✅ backup\n12 GB saved").filter(({ text }) => text.startsWith("✅"))).toHaveLength(1);
  expect(readFileSync(join(home.path, "ran.txt"), "utf8")).toBe("ran\n");
});

test("a 503 from Discord retries only Discord", async () => {
  const { home, telegram, discord } = await createStage(job("echo News", "[me, ops]"));
  discord.fail(503);
  home.start();
  await receipts(home).toMatchObject([{ status: "ok", delivered: true }]);
  expect([sends(telegram).length, sends(discord).length]).toEqual([1, 2]);
});

test("a bad token on one platform stops neither the jobs nor the others, and the owner hears of it", async () => {
  const env = { TELEGRAM_BOT_TOKEN: "7000000001:AAWrongTokenForLoopbackTests0123456789" };
  const { home, discord, ntfy } = await createStage(job("echo News", "[me, ops, phone]"), env);
  home.start();
  await Promise.all([discord.waitFor("News"), ntfy.waitFor("News"), discord.waitFor("Cannot post to me")]);
  await receipts(home).toMatchObject([
    { deliveries: [{ state: "parked" }, { state: "delivered" }, { state: "delivered" }] },
  ]);
});

test("when Discord accepts and the connection drops, the channel holds one message", async () => {
  const { home, discord } = await createStage(job("echo News", "ops"));
  discord.fail("accept-then-reset");
  home.start();
  await receipts(home).toMatchObject([{ delivered: true }]);
  expect([sends(discord).length, holding(discord, "News").length]).toEqual([2, 1]);
});

test.each([
  ["during a send", "accept-then-hang", ["✅ backup\nNews", "✅ backup\nNews\nmay be a repeat"]],
  ["while waiting out a 429", { status: 429, retryAfter: 3 }, ["✅ backup\nNews"]],
])("kill -9 %s leaves the run ok, and the message arrives", async (_, fault, texts) => {
  const { home, telegram } = await createStage(job("echo News"));
  telegram.fail(fault);
  const bot = home.start();
  await until(() => sends(telegram)[0]);
  if (fault.retryAfter) await receipts(home).toMatchObject([{ deliveries: [{ nextTryAt: expect.any(String) }] }]);
  await bot.kill("SIGKILL");
  home.start();
  await receipts(home).toMatchObject([{ status: "ok", delivered: true }]);
  expect(telegram.messages.map(({ text }) => text)).toEqual(texts);
  expect(sends(telegram)[1].at - sends(telegram)[0].at).toBeGreaterThanOrEqual((fault.retryAfter ?? 0) * 1000);
});

test("every part, retry and alert carries its topic, and a retry resumes at the part that failed", async () => {
  const file = `channels:\n  me: telegram:-1001234567890/7\n${job("seq 10000 12000")}  broken:\n    schedule: "@reboot"\n    command: exit 1\n`;
  const { home, telegram } = await createStage(file);
  const faults = [502];
  telegram.inject(({ sends, body }) => (sends && body.text.endsWith("3/4") ? faults.pop() : undefined));
  home.start();
  await Promise.all([telegram.waitFor("4/4"), telegram.waitFor("broken failed")]);
  expect(new Set(sends(telegram).map(({ target }) => target))).toEqual(new Set(["-1001234567890/7"]));
  const numbers = telegram.messages.flatMap(({ text }) => text.match(/^1\d{4}$/gm) ?? []);
  expect(numbers).toEqual(Array.from({ length: 2001 }, (_, index) => `${10_000 + index}`));
});

test("literal text is shown exactly and pings nobody, on every platform", async () => {
  const text = "2*3*4 __init__.py C:\\new\\*.txt <tag> a<b & c\n  @everyone 备份 ✅";
  const { home, telegram, discord, ntfy } = await createStage(job("cat text.txt", "[me, ops, phone]"));
  home.write("text.txt", text);
  home.start();
  for (const fake of [telegram, discord, ntfy]) {
    expect(await fake.waitFor("2*3*4")).toMatchObject({ text: `✅ backup\n${text}`, pings: [] });
  }
});

test("no token, webhook address or topic is in any log, page or stored file", async () => {
  const { home, telegram, discord } = await createStage("");
  const channels = CHANNELS.replace(`discord:${DISCORD_CHANNEL}`, "discord:${HOOK}");
  home.write("jobs.yaml", channels + job('echo "$HOOK $DB_PASSWORD"; cat token.txt; exit 1', "[me, ops, phone]"));
  home.write(".env", `HOOK=${discord.webhookUrl()}\nDB_PASSWORD=correct-horse\n`);
  home.write("token.txt", telegram.token);
  await Promise.all([telegram.down(), discord.down()]);
  const bot = home.start();
  await receipts(home).toMatchObject([
    { deliveries: [{ state: "failed" }, { state: "failed" }, { state: "delivered" }] },
  ]);
  const pages = await Promise.all(
    [["pending"], ["runbook", "backup"], ["result", "1"]].map((args) => home.cli(...args)),
  );
  await bot.kill("SIGKILL");
  const store = join(home.path, ".whileaway");
  const seen = [
    bot.printed(),
    ...pages.map(({ stdout }) => stdout),
    ...readdirSync(store).map((name) => readFileSync(join(store, name))),
  ].join();
  expect(seen).toContain("[masked]");
  for (const secret of [telegram.token, discord.webhookUrl().split("/").at(-1), "correct-horse", "secret-topic-1234"]) {
    expect(seen.includes(secret), secret).toBe(false);
  }
});

test("repointing a channel parks its backlog, and never sends it to the new address", async () => {
  const jobs = job("echo private");
  const { home, telegram } = await createStage(`channels:\n  me: telegram:111\n${jobs}`);
  await telegram.down();
  home.start();
  await receipts(home).toMatchObject([{ deliveryFailed: true }]);
  home.write(
    "jobs.yaml",
    `channels:\n  me: telegram:222\n${jobs}  other:\n    schedule: "@reboot"\n    message: public\n`,
  );
  await receipts(home).toMatchObject([{ deliveries: [{ state: "parked" }] }]);
  // The command line reads the edit before the bot does. Only the new job's run shows that the bot has it too.
  await expect.poll(() => home.json("runs", "other"), { timeout: 30_000 }).toHaveLength(1);
  await telegram.up();
  await telegram.waitFor("public");
  expect(telegram.messages.map(({ target }) => target)).toEqual(["222"]);
});
