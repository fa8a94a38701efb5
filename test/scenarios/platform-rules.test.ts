import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/fake-server.ts";
import { STAND_INS, TELEGRAM_USER } from "../support/fake-telegram.ts";
import { createStage } from "../support/stage.ts";

test("an anonymous admin can neither pair nor act, even when their shared id is listed as an owner", async () => {
  const jobs = "channels:\n  ops: telegram:-100\njobs:\n  a: { command: echo Ran }";
  const { home, telegram } = await createStage(jobs, { TELEGRAM_OWNERS: `${STAND_INS.admin}`, DISCORD_OWNERS: "" });
  const bot = home.start();
  await bot.waitFor("/start ");
  const [pairing] = /\/start \S+/.exec(bot.printed());
  telegram.say(pairing, { chat: -100, as: "admin" });
  telegram.say("/run a", { chat: -200, as: "admin" });
  await until(() => telegram.messages.length === 2);
  expect(telegram.messages).toMatchObject([
    { target: "-100", text: expect.stringContaining("Nobody was paired") },
    { target: "-200", text: expect.stringContaining("anonymous") },
  ]);
  expect(await home.json("runs", "a")).toEqual([]);
  telegram.say(pairing);
  await telegram.waitFor("Paired");
});

test("an owner's voice note is answered, and a stranger's is not", async () => {
  const { home, telegram } = await createStage("jobs: {}");
  home.start();
  for (const id of [7, Number(TELEGRAM_USER)]) {
    const date = Math.floor(Date.now() / 1000);
    telegram.push({
      message: { message_id: id, date, from: { id, first_name: "A" }, chat: { id, type: "private" }, voice: {} },
    });
  }
  await telegram.waitFor("I read only text");
  expect(telegram.messages).toMatchObject([{ target: TELEGRAM_USER }]);
});

test("on ntfy a recovery replaces its own alert, and the next incident replaces nothing", async () => {
  const { home, ntfy } = await createStage("jobs:\n  a: { command: test -e fine, to: phone }");
  await home.start().waitFor(/\S/);
  for (const [index, isFine] of [false, true, false].entries()) {
    if (isFine) home.write("fine", "");
    else rmSync(join(home.path, "fine"), { force: true });
    await home.cli("run", "a");
    await until(() => ntfy.messages[index]);
  }
  const [alert, recovery, next] = ntfy.messages.map(({ sequenceId }) => sequenceId);
  expect(recovery).toBe(alert);
  expect(next).not.toBe(alert);
});

test("ntfy's daily quota parks the channel, and the owner hears why elsewhere", async () => {
  const { home, ntfy, telegram } = await createStage(
    'jobs:\n  a: { schedule: "@reboot", command: echo News, to: phone }',
  );
  ntfy.fail({ status: 429, code: 42908 });
  home.start();
  await telegram.waitFor("daily message quota");
  telegram.say("/retry");
  await ntfy.waitFor("News");
});
