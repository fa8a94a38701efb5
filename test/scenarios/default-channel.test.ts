import { expect, test } from "vitest";
import { createStage } from "../support/stage.ts";

const JOBS = "jobs:\n  backup:\n    command: exit 3\n";
const withChannels = (...lines) => `channels:\n${lines.map((line) => `  ${line}\n`).join("")}${JOBS}`;

test("a paired me stays the default when jobs.yaml gains a channel", async () => {
  const { home, telegram } = await createStage("channels:\njobs:\n", { TELEGRAM_OWNERS: "", DISCORD_BOT_TOKEN: "" });
  const bot = home.start();
  await bot.waitFor(/\/start \w+/);
  telegram.say(/\/start \w+/.exec(bot.printed())[0]);
  await telegram.waitFor("Paired");
  await bot.kill();
  home.write("jobs.yaml", withChannels("family: telegram:-100500"));
  home.start();
  await home.cli("run", "backup");
  expect((await telegram.waitFor("backup failed")).target).toBe("4242");
  expect(telegram.messages.filter(({ text }) => text.includes("default channel"))).toEqual([]);
});

test("an edit that makes another channel the default is told once, in both chats", async () => {
  const { home, telegram } = await createStage(withChannels("mine: telegram:4242"));
  const bot = home.start();
  await telegram.ready();
  await home.cli("run", "backup");
  await telegram.waitFor("backup failed");
  home.write("jobs.yaml", withChannels("family: telegram:-100500", "mine: telegram:4242"));
  expect((await telegram.waitFor("default channel is now family")).target).toBe("4242");
  expect((await telegram.waitFor("default channel is now this chat")).target).toBe("-100500");
  await bot.kill();
  home.start();
  telegram.say("/status");
  await telegram.waitFor("family: ");
  expect(telegram.messages.filter(({ text }) => text.includes("default channel"))).toHaveLength(2);

  home.write("jobs.yaml", withChannels("diary: telegram:4242", "family: telegram:-100500"));
  expect((await telegram.waitFor("default channel is now another chat")).target).toBe("-100500");
  expect(telegram.messages.filter(({ text }) => text.includes("diary"))).toEqual([]);
});

test("a notice that quotes a job goes to a private chat when the default is a group", async () => {
  const file = withChannels("family: telegram:-100500", "mine: telegram:4242");
  const { home, telegram } = await createStage(file, { DISCORD_BOT_TOKEN: "" });
  home.start();
  await telegram.ready();
  home.write("jobs.yaml", `${file}  broken: [\n`);
  await home.cli("report", "diary", "--", "echo", "private words");
  expect((await telegram.waitFor("private words")).target).toBe("4242");
});
