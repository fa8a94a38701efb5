import { expect, onTestFinished, test } from "vitest";
import { createTelegramAdapter } from "../../../adapters/telegram/adapter.ts";
import { startFakeTelegram } from "../../support/fake-telegram.ts";
import { recordingListener } from "../recording-listener.ts";

async function start(options) {
  const fake = await startFakeTelegram();
  const adapter = createTelegramAdapter({
    token: fake.token,
    apiRoot: fake.url,
    sendOnly: false,
    log() {},
    ...options,
  });
  onTestFinished(() => adapter.close().then(fake.close));
  const problems = async (target = "-100/7", polling = true) =>
    (await adapter.diagnose([{ name: "ops", target }], { polling })).filter(({ ok }) => !ok);
  return { fake, adapter, problems };
}

const fixedBy = (words) => [expect.objectContaining({ fix: expect.stringContaining(words) })];

test("a sound set-up has no problem, sends nothing and consumes no update", async () => {
  const { fake, problems } = await start();
  fake.say("/jobs");
  expect(await problems("42", false)).toEqual([]);
  expect([fake.messages.length, fake.unconfirmed.length]).toEqual([0, 1]);
});

test("a bad token", async () => {
  const { problems } = await start({ token: "1:wrong" });
  expect(await problems()).toEqual(fixedBy("@BotFather"));
});

test("no network", async () => {
  const { fake, problems } = await start();
  await fake.down();
  expect(await problems()).toEqual(fixedBy("network"));
});

test("a missing chat", async () => {
  const { fake, problems } = await start();
  fake.state.broken.set("-100", { status: 400, description: "chat not found" });
  expect(await problems()).toEqual(fixedBy("/here"));
});

test("a group that became a supergroup", async () => {
  const { fake, problems } = await start();
  fake.state.moved.set("-100", "-1009");
  expect(await problems()).toEqual(fixedBy("id to -1009"));
});

test.each([{ status: "left" }, { status: "restricted", is_member: true, can_send_messages: false }])(
  "missing rights: %o",
  async (member) => {
    const { fake, problems } = await start();
    fake.state.membership.set("-100", member);
    expect(await problems()).toEqual(fixedBy("let it send"));
  },
);

test("a set webhook", async () => {
  const { fake, problems } = await start();
  fake.state.webhookUrl = "https://example.com/hook";
  expect(await problems()).toEqual(fixedBy("deleteWebhook"));
});

test("a second poller", async () => {
  const { adapter, problems } = await start();
  const { listener } = recordingListener();
  const finding = problems("42", false);
  adapter.listen(listener);
  expect(await finding).toEqual(fixedBy("Stop the other program"));
});

test.each([
  ["our own bot runs", false, true],
  ["the token is shared", true, false],
])("nothing polls when %s", async (_, sendOnly, polling) => {
  const { fake, problems } = await start({ sendOnly });
  await problems("42", polling);
  expect(fake.requests.map(({ action }) => action)).not.toContain("getUpdates");
});

test("a topic is found wrong in a group without topics, and is said to be unchecked in a forum", async () => {
  const { fake, adapter, problems } = await start();
  const [, forum] = await adapter.diagnose([{ name: "ops", target: "-100/7" }], { polling: true });
  expect(forum.detail).toContain("topic 7 is unchecked");
  fake.state.withoutTopics.add("-100");
  expect(await problems()).toEqual(fixedBy("Remove /7"));
});
