import { expect, onTestFinished, test } from "vitest";
import { startFakeTelegram, telegramProblem } from "./fake-telegram.ts";

const entity = (type, offset, length, url) => ({ type, offset, length, url });

test.each([
  ["blank text", { text: " \n" }, "empty"],
  ["long text", { text: "x".repeat(4097) }, "too long"],
  ["a long caption", { document: "attach://a", caption: "x".repeat(1025) }, "too long"],
  ["half an emoji", { text: "😀", entities: [entity("bold", 0, 1)] }, "splits"],
  ["an entity past the end", { text: "a", entities: [entity("bold", 0, 2)] }, "outside"],
  ["bold code", { text: "a", entities: [entity("bold", 0, 1), entity("code", 0, 1)] }, "cannot combine"],
  ["a relative link", { text: "a", entities: [entity("text_link", 0, 1, "/a")] }, "URL"],
  [
    "a long command",
    { text: "a", reply_markup: { inline_keyboard: [[{ text: "a", callback_data: "é".repeat(33) }]] } },
    "BUTTON",
  ],
])("refuses %s", (_, body, problem) => {
  expect(telegramProblem(body)).toContain(problem);
});

test("counts code points", () => {
  expect(telegramProblem({ text: "😀".repeat(4096) })).toBeUndefined();
});

async function start(options) {
  const fake = await startFakeTelegram(options);
  onTestFinished(() => fake.close());
  const headers = { "content-type": "application/json" };
  const call = async (method, body) =>
    (
      await fetch(`${fake.url}/bot${fake.token}/${method}`, { method: "POST", headers, body: JSON.stringify(body) })
    ).json();
  return { fake, call };
}

test("throttles a flood when rate limits are on", async () => {
  const { call } = await start({ rateLimits: true });
  const answers = await Promise.all(Array.from({ length: 30 }, () => call("sendMessage", { chat_id: -1, text: "a" })));
  expect(answers.find(({ ok }) => !ok)).toMatchObject({
    error_code: 429,
    parameters: { retry_after: expect.any(Number) },
  });
});

test("hands an update over until it is confirmed, and once more when repeated", async () => {
  const { fake, call } = await start();
  const update = fake.say("hi");
  const count = async (offset) => (await call("getUpdates", { offset })).result.length;
  const next = update.update_id + 1;
  expect([await count(), await count(), await count(next)]).toEqual([1, 1, 0]);
  fake.repeat(update);
  expect([await count(next), await count(next)]).toEqual([1, 0]);
});
