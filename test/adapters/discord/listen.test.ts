import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { createDiscordAdapter } from "../../../adapters/discord/adapter.ts";
import { DISCORD_APP, DISCORD_CHANNEL, DISCORD_USER, startFakeDiscord } from "../../support/fake-discord.ts";
import { until } from "../../support/fake-server.ts";
import { plain, recordingListener } from "../recording-listener.ts";

const withButton = { ...plain("alert"), buttons: [[{ label: "Ack", command: "ack backup" }]] };

// Most of these wait out Discord's own delays, so they run side by side.
const it = test.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  async fake({}, use) {
    const fake = await startFakeDiscord();
    await use(fake);
    await fake.close();
  },
  async listen({ fake }, use) {
    const adapter = createDiscordAdapter({ token: fake.token, apiRoot: fake.env.DISCORD_API_ROOT, log() {} });
    await use((act) => {
      const recording = recordingListener(act);
      adapter.listen(recording.listener);
      return { adapter, ...recording };
    });
    await adapter.close();
  },
}).concurrent;

it("coming up gives the invite link and registers the commands", async ({ fake, listen, expect }) => {
  fake.fail(503, 1, "setCommands");
  const { adapter, states } = listen();
  await fake.ready();
  expect(states[0].invite("code")).toContain(`client_id=${DISCORD_APP}`);
  expect(await adapter.invite("code")).toBe(states[0].invite("code"));
  expect(fake.state.commands[1].options[0]).toMatchObject({ name: "job", required: true, autocomplete: true });
});

it("a command is answered privately, in as many parts as it takes", async ({ fake, listen, expect }) => {
  const file = { name: "all.txt", text: "everything" };
  const { received } = listen(({ respond }) => [respond({ part: { text: "one", file } }), respond(plain("two"))]);
  const { id, at } = await fake.say("/pause backup 2d");
  await fake.waitFor("two");
  const origin = { platform: "discord", target: DISCORD_CHANNEL, userId: DISCORD_USER, shared: false };
  expect(received).toMatchObject([{ ...origin, id, sentAt: at, text: "/pause" }]);
  expect(fake.messages).toMatchObject([
    { text: "one", file, ephemeral: true },
    { text: "two", ephemeral: true },
  ]);
});

it("options are handed over by name, in whatever order they were filled in", async ({ fake, listen, expect }) => {
  const { received } = listen();
  const { event } = await fake.say("/pause backup 2d");
  fake.gateway.dispatch("INTERACTION_CREATE", {
    ...event,
    data: { ...event.data, options: event.data.options.toReversed() },
  });
  expect((await until(() => received[1])).options).toEqual({ job: "backup", for: "2d" });
});

it("autocomplete asks the listener on behalf of whoever types", async ({ fake, listen, expect }) => {
  listen();
  expect(await fake.autocomplete("/pause ba", { user: "7" })).toEqual(["7 pause ba"]);
});

it("a slow answer is deferred, and replaces the thinking", async ({ fake, listen, expect }) => {
  const { received } = listen(() => new Promise(() => {}));
  const interaction = await fake.say("/jobs");
  await until(() => interaction.thinking);
  await received[0].respond(plain("late"));
  expect(fake.messages).toMatchObject([{ id: interaction.originalId, text: "late", ephemeral: true }]);
});

it("an unanswered command ends with nothing to see, and can still be answered", async ({ fake, listen, expect }) => {
  const { received } = listen();
  const interaction = await fake.say("/jobs");
  await until(() => interaction.callback && !interaction.thinking);
  expect(fake.messages).toEqual([]);
  await received[0].respond(plain("after all"));
  expect(fake.messages).toMatchObject([{ text: "after all", ephemeral: true }]);
});

it("typing keeps the thinking until the answer comes", async ({ fake, listen, expect }) => {
  listen(({ typing }) => typing());
  const interaction = await fake.say("/jobs");
  await sleep(2200);
  expect(await until(() => interaction.thinking)).toBe(true);
});

it("a press rewrites its message", async ({ fake, listen, expect }) => {
  const { adapter, received } = listen(({ respond }) => respond(plain("acknowledged"), { replace: true }));
  await adapter.send(DISCORD_CHANNEL, withButton);
  await fake.press(fake.messages[0], "Ack");
  await fake.waitFor("acknowledged");
  expect(received).toMatchObject([{ text: "/ack backup", pressedOn: fake.messages[0].id }]);
  expect(fake.messages).toMatchObject([{ edits: ["acknowledged"], buttons: [], ephemeral: false }]);
});

it("a press can be answered privately first, and rewrite its message later", async ({ fake, listen, expect }) => {
  const { adapter } = listen(({ respond }) => [respond(plain("page")), respond(plain("seen"), { replace: true })]);
  await adapter.send(DISCORD_CHANNEL, withButton);
  await fake.press(fake.messages[0], "Ack");
  await fake.waitFor("seen");
  expect(fake.messages).toMatchObject([{ text: "seen" }, { text: "page", ephemeral: true }]);
});

it("an outage at the start is reported once, and the login follows it", async ({ fake, listen, expect }) => {
  await fake.down();
  const { states } = listen();
  await until(() => states.length);
  await fake.up();
  await fake.ready();
  expect(states).toMatchObject([{ up: false, reason: "connection refused" }, { up: true }]);
});

it("a lost connection costs one more login", async ({ fake, listen, expect }) => {
  const { states } = listen(({ respond }) => respond(plain("back")));
  await fake.ready();
  fake.gateway.disconnect(4000);
  await until(() => fake.gateway.identifies === 2);
  await fake.say("/jobs");
  await fake.waitFor("back");
  expect(states.map(({ up }) => up)).toEqual([true]);
  expect(fake.gateway.identifies).toBe(2);
});

it("a refused login is not repeated, and sending goes on", async ({ fake, listen, expect }) => {
  fake.gateway.closeWith = 4004;
  const { adapter, states } = listen();
  await until(() => states.length);
  expect((await adapter.send(DISCORD_CHANNEL, plain("hi"))).kind).toBe("accepted");
  await sleep(5500);
  expect(states).toEqual([{ up: false, reason: expect.stringContaining("4004") }]);
  expect(fake.gateway.identifies).toBe(1);
});

it("the last logins of the day are left unused", async ({ fake, listen, expect }) => {
  fake.gateway.remaining = 3;
  const { states } = listen();
  expect((await until(() => states[0])).reason).toContain("logins");
  expect(fake.gateway.identifies).toBe(0);
});

it("nothing reconnects after a close in the middle of an outage", async ({ fake, listen, expect }) => {
  const { adapter, states } = listen();
  await fake.ready();
  await fake.down();
  await until(() => states.length === 2);
  await adapter.close();
  await fake.up();
  await sleep(1500);
  expect(fake.gateway.connected()).toBe(false);
});
