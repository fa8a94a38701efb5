import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "../support/fake-server.ts";
import { homeWith, JOBS, telegramHome } from "./cli-home.ts";

test.each(["SIGTERM", "SIGINT", "SIGHUP"])(
  "%s stops the bot, which records the run that it cut off",
  async (signal) => {
    const home = homeWith('jobs:\n  slow: { schedule: "@reboot", command: touch begun; sleep 99 }\n');
    const bot = home.start();
    await until(() => existsSync(join(home.path, "begun")));
    expect((await bot.kill(signal)).code).toBe(0);
    expect(await home.json("runs", "slow")).toMatchObject([{ status: "interrupted" }]);
  },
);

test("a second signal does not wait for a send that hangs", async () => {
  const { home, telegram } = await telegramHome('jobs:\n  hello: { schedule: "@reboot", message: Hi }\n');
  telegram.fail("hang");
  const bot = home.start();
  await until(() => telegram.requests.some(({ sends }) => sends));
  bot.child.kill("SIGINT");
  await sleep(1500);
  expect((await bot.kill("SIGINT")).code).toBe(130);
});

test("with no chat it takes piped commands, and outlives their end", async () => {
  const home = homeWith(JOBS);
  const bot = home.start();
  bot.child.stdin.end("/jobs\n");
  await bot.waitFor("3 jobs");
  await home.cli("run", "hello");
  await bot.waitFor("2*3*4 is 24");
  expect((await bot.kill()).code).toBe(0);
});

test("with a chat it leaves piped input unread", async () => {
  const { home, telegram } = await telegramHome();
  const bot = home.start();
  bot.type("/jobs");
  telegram.say("/jobs");
  await telegram.waitFor("3 jobs");
  expect((await bot.kill()).stdout).toBe("");
});

test("a second start is refused with exit 2, naming the first", async () => {
  const { home, telegram } = await telegramHome();
  const first = home.start();
  await telegram.ready();
  expect(await home.cli("start")).toMatchObject({ code: 2, stderr: expect.stringContaining(`${first.child.pid}`) });
});

test("an uncaught exception ends the bot with exit 1, and is told without secrets", async () => {
  const { home, telegram } = await telegramHome();
  home.write(
    "crash.cjs",
    'process.on("SIGUSR2", () => { throw new Error(`lost ${process.env.TELEGRAM_BOT_TOKEN}`); });',
  );
  const bot = home.start({ NODE_OPTIONS: "--require ./crash.cjs" });
  await telegram.ready();
  expect(await bot.kill("SIGUSR2")).toMatchObject({ code: 1, stderr: expect.stringContaining("Error: lost") });
  expect(bot.printed()).not.toContain(telegram.token);
});

test("a library's stray rejection is logged without secrets, and the bot goes on", async () => {
  const { home, telegram } = await telegramHome();
  home.write(".env", "NAS_PASSWORD=correct-horse-battery\n");
  home.write("stray.cjs", 'process.on("SIGUSR2", () => Promise.reject(new Error("lost correct-horse-battery")));');
  const bot = home.start({ NODE_OPTIONS: "--require ./stray.cjs" });
  await telegram.ready();
  bot.child.kill("SIGUSR2");
  await bot.waitFor("Error: lost");
  telegram.say("/jobs");
  await telegram.waitFor("3 jobs");
  expect(bot.printed()).not.toContain("horse");
  expect((await bot.kill()).code).toBe(0);
});
