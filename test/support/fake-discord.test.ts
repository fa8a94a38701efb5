import { expect, onTestFinished, test } from "vitest";
import { discordPings, discordProblem, discordText, startFakeDiscord } from "./fake-discord.ts";

const button = { type: 2, style: 2, label: "a", custom_id: "a" };

test.each([
  ["blank text", { content: " " }, "empty"],
  ["long text", { content: "x".repeat(2001) }, "content"],
  ["a long nonce", { content: "a", nonce: "n".repeat(26) }, "nonce"],
  ["two buttons with one id", { content: "a", components: [{ type: 1, components: [button, button] }] }, "components"],
])("refuses %s", (_, body, problem) => {
  expect(discordProblem(body)).toContain(problem);
});

test.each([
  ["2*3*4 __init__.py", "234 init.py"],
  ["2\\*3\\*4 snake_case_name", "2*3*4 snake_case_name"],
  ["**a** ***b*** `*c*`\n-# d", "a b *c*\nd"],
  ["```sh\n a \\* b\n```", " a \\* b"],
  ["[docs](<https://example.com>) https://example.com/_a_", "docs https://example.com/_a_"],
])("shows %j as %j", (content, shown) => {
  expect(discordText(content)).toBe(shown);
});

test("pings everything unless told otherwise", () => {
  const content = "@everyone <@1> <@&2>";
  expect(discordPings({ content })).toHaveLength(3);
  expect(discordPings({ content, allowed_mentions: { parse: [], roles: ["2"] } })).toEqual(["<@&2>"]);
});

test("throttles a flood when rate limits are on", async () => {
  const fake = await startFakeDiscord({ rateLimits: true });
  onTestFinished(() => fake.close());
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: '{"content":"a"}' };
  const answers = await Promise.all(Array.from({ length: 30 }, () => fetch(fake.webhookUrl(), request)));
  expect(answers.find(({ status }) => status === 429).headers.get("x-ratelimit-remaining")).toBe("0");
});
