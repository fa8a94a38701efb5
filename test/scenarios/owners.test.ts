import { expect, test } from "vitest";
import { until } from "../support/fake-server.ts";
import { createStage } from "../support/stage.ts";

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
    const [, code] = /code: (\w+)/.exec((await home.cli("pair")).stdout);
    telegram.say(`/start ${code}`, { user });
    await heard(user, "Paired");
  }
  await heard("7", "User 4242 (telegram:4242) is now an owner");

  telegram.say("/owners", { chat: "-100" });
  expect((await heard("-100", "2 owners")).text).not.toContain("telegram:");
  telegram.say("/owners");
  telegram.press(await heard("4242", "User 7 (telegram:7)"), "Remove User 7");
  const question = await heard("4242", "Remove User 7 (telegram:7)?");
  telegram.press(question, "Confirm");
  await until(() => question.text.includes("The channel me now posts to telegram:4242"));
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

test("an owner from a variable is not removed, and the answer says where to do that", async () => {
  const { home } = await createStage("jobs:\n");
  expect(await home.cli("owners", "remove", "telegram:4242")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("TELEGRAM_OWNERS"),
  });
});
