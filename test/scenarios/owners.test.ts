import { expect, test } from "vitest";
import { until } from "../support/fake-server.ts";
import { createStage } from "../support/stage.ts";

async function pairingCode(home) {
  return /code: (\w+)/.exec((await home.cli("pair")).stdout)[1];
}

test("owners hear of a new one, and a removed one can neither command nor read on", async () => {
  const file = "channels:\njobs:\n  news: { command: echo private news }\n";
  const { home, telegram } = await createStage(file, {
    TELEGRAM_OWNERS: "",
    DISCORD_BOT_TOKEN: "",
    DISCORD_OWNERS: "",
  });
  const heard = (target, wanted) =>
    telegram.waitFor((message) => message.target === target && message.text.includes(wanted));
  await home.start().waitFor("/start");
  for (const user of ["7", "4242"]) {
    telegram.say(`/start ${await pairingCode(home)}`, { user });
    await heard(user, "Paired");
  }
  await heard("7", "User 4242 (telegram:4242) is now an owner");

  telegram.say("/owners", { chat: "-100" });
  expect((await heard("-100", "2 owners")).text).not.toContain("telegram:");
  telegram.say("/owners");
  telegram.press(await heard("4242", "User 7 (telegram:7)"), "Remove User 7");
  const question = await heard("4242", "Remove User 7 (telegram:7)?");
  expect(question.text).toContain("The channel me moves to telegram:4242");
  telegram.press(question, "Confirm");
  await until(() => question.text.includes("Removed User 7"));
  expect(await home.json("owners")).toEqual([{ id: "telegram:4242", name: "User 4242" }]);

  const before = telegram.messages.length;
  telegram.say("/run news", { user: "7" });
  telegram.say("/owners remove 4242");
  await heard("4242", "Nobody would be left");
  await home.cli("run", "news");
  await heard("4242", "private news");
  expect(telegram.messages.slice(before).filter(({ target }) => target === "7")).toEqual([]);
  expect(await home.json("runs", "news")).toHaveLength(1);
});

test("what a removed owner had asked for, or was still owed, does not reach them", async () => {
  const { home, telegram } = await createStage(`jobs:
  slow: { command: "until [ -e go ]; do sleep 0.1; done; echo private news" }
  quick: { command: echo private news }
`);
  home.start();
  telegram.say(`/start ${await pairingCode(home)}`, { user: "7" });
  await telegram.waitFor("Paired");
  for (const line of ["/remind in 2h tea", "/run slow"]) telegram.say(line, { user: "7" });
  await expect.poll(() => home.json("runs", "slow"), { timeout: 30_000 }).toMatchObject([{ status: "running" }]);
  telegram.state.broken.set("7", { status: 403, description: "bot was blocked by the user" });
  telegram.say("/run quick", { user: "7" });
  await telegram.waitFor("private news");
  expect(await home.json("pending")).toMatchObject([{ jobId: "quick" }]);

  expect((await home.cli("owners", "remove", "7")).stdout).toMatch(/go too: tea-/);
  expect(await home.json("pending")).toEqual([]);
  telegram.state.broken.clear();
  home.write("go", "");
  await telegram.waitFor(/slow\nprivate news/);
  expect((await home.json("result", "slow")).deliveries).toMatchObject([{ channel: "me" }]);
  const theirs = telegram.messages.filter(({ target }) => target === "7");
  expect(theirs.map(({ text }) => text).join()).not.toMatch(/\nprivate news|🏁 slow/);
});

test("a removed Discord owner's direct messages stop being the channel me", async () => {
  const { home, telegram, discord } = await createStage("channels:\njobs:\n  news: { command: echo private news }\n");
  home.start();
  await discord.ready();
  await discord.say(`/pair ${await pairingCode(home)}`, { user: "700000000000000007", chat: "77", isDirect: true });
  await discord.waitFor("This chat is the channel me");
  expect((await home.cli("owners", "remove", "700000000000000007")).stdout).toContain("me moves to telegram:4242");
  await home.cli("run", "news");
  await telegram.waitFor("private news");
});

test("an owner from a variable is not removed, and the answer says where to do that", async () => {
  const { home } = await createStage("jobs:\n");
  expect(await home.cli("owners", "remove", "telegram:4242")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("TELEGRAM_OWNERS"),
  });
});
