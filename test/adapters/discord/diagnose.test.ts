import { expect, onTestFinished, test } from "vitest";
import { createDiscordAdapter } from "../../../adapters/discord/adapter.ts";
import { DISCORD_CHANNEL, startFakeDiscord } from "../../support/fake-discord.ts";

async function start(options) {
  const fake = await startFakeDiscord();
  const adapter = createDiscordAdapter({ token: fake.token, apiRoot: fake.env.DISCORD_API_ROOT, log() {}, ...options });
  onTestFinished(() => adapter.close().then(fake.close));
  async function fixes(...targets) {
    const findings = await adapter.diagnose(
      targets.map((target) => ({ name: "ops", target })),
      { polling: false },
    );
    return findings.filter(({ ok }) => !ok).map(({ fix }) => fix);
  }
  return { fake, fixes };
}

test("a sound set-up has no problem, and costs no message or login", async () => {
  const { fake, fixes } = await start();
  expect(await fixes(DISCORD_CHANNEL, fake.webhookUrl())).toEqual([]);
  expect([fake.messages.length, fake.gateway.identifies]).toEqual([0, 0]);
});

test("a bad token", async () => {
  const { fixes } = await start({ token: "wrong" });
  expect(await fixes()).toEqual([expect.stringContaining("DISCORD_BOT_TOKEN")]);
});

test("no network", async () => {
  const { fake, fixes } = await start();
  await fake.down();
  expect(await fixes()).toEqual([expect.stringContaining("network")]);
});

test("commands that go to a web address", async () => {
  const { fake, fixes } = await start();
  fake.state.interactionsUrl = "https://example.com/interactions";
  expect(await fixes()).toEqual([expect.stringContaining("Interactions Endpoint URL")]);
});

test("a channel that the bot can see but not write in", async () => {
  const { fake, fixes } = await start();
  fake.fail({ status: 403, code: 50013 }, 1, "typing");
  expect(await fixes(DISCORD_CHANNEL)).toEqual([expect.stringContaining("Send Messages")]);
});

test("with no token: a channel id, and a webhook that was reset", async () => {
  const { fake, fixes } = await start({ token: undefined });
  expect(await fixes(DISCORD_CHANNEL, `${fake.webhookUrl()}x`)).toEqual([
    expect.stringContaining("DISCORD_BOT_TOKEN"),
    expect.stringContaining("Copy the URL"),
  ]);
});

test("a locked thread", async () => {
  const { fake, fixes } = await start();
  fake.fail({ status: 403, code: 160005 }, 1, "typing");
  expect(await fixes(DISCORD_CHANNEL)).toEqual([expect.stringContaining("Unlock")]);
});
