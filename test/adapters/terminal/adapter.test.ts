import { PassThrough, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { createTerminalAdapter } from "../../../adapters/terminal/adapter.ts";
import { pageToTerminal } from "../../../adapters/terminal/render.ts";
import { anyPage, SEEDED, textPage } from "../../support/any-text.ts";
import { until } from "../../support/fake-server.ts";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function terminal({ isTTY = false, noColour = "", receive = async (_incoming) => {} } = {}) {
  vi.stubEnv("NO_COLOR", noColour);
  vi.stubEnv("TERM", "xterm");
  const [input, output] = [0, 1].map(() => Object.assign(new PassThrough(), { isTTY, columns: 80 }));
  const adapter = createTerminalAdapter({ input, output });
  const received = [];
  adapter.listen({
    commands: [{ name: "runbook", summary: "", options: [] }],
    receive: (incoming) => received.push(incoming) && receive(incoming),
    complete: () => ["backup"],
    connection: () => {},
  });
  async function show(page, footer = {}) {
    output.read();
    await adapter.send("", { part: adapter.render(page)[0], ...footer });
    return `${output.read()}`;
  }
  return { input, output, received, show };
}

test("prints the page, the note, and buttons as commands to type", async () => {
  const buttons = [[{ label: "Run again", command: "run backup" }]];
  expect(await terminal().show(textPage("done"), { note: "late", buttons })).toBe(
    "Title\ndone\nlate\n→ Run again: /run backup\n\n",
  );
});

test("uses colour on a TTY unless NO_COLOR is set", async () => {
  expect(await terminal({ isTTY: true }).show(textPage("x"))).toContain("\x1b[1mTitle");
  expect(await terminal({ isTTY: true, noColour: "1" }).show(textPage("x"))).not.toContain("\x1b[1m");
});

test("no control character of any page reaches the terminal", () => {
  const property = fc.property(anyPage, (page) => {
    expect(pageToTerminal(page, { colour: false })).not.toMatch(/(?![\t\n])\p{Cc}/u);
  });
  fc.assert(property, SEEDED);
});

test("escape sequences in job text are dropped", async () => {
  expect(await terminal().show(textPage("\x1b]0;title\x07\x1b[2Ja\x9b"))).toBe("Title\na\ufffd\n\n");
});

test("hands over lines one at a time, each with its own id", async () => {
  const finish = [];
  const { input, received } = terminal({ receive: () => new Promise((resolve) => finish.push(resolve)) });
  input.end("/jobs\n\n /jobs \r\n");
  await until(() => input.readableEnded);
  expect(received).toMatchObject([{ platform: "terminal", target: "", userId: "terminal", text: "/jobs" }]);
  finish[0]();
  await until(() => received[1]);
  expect(received[1].text).toBe("/jobs");
  expect(received[1].id).not.toBe(received[0].id);
});

test("still prints after the end of input", async () => {
  const { input, show } = terminal();
  input.end();
  await until(() => input.readableEnded);
  expect(await show(textPage("x"))).toBe("Title\nx\n\n");
});

test("the line being typed survives a message", async () => {
  const { input, received, show } = terminal({ isTTY: true });
  input.write("/pen");
  await until(() => input.readableLength === 0);
  expect(stripVTControlCharacters(await show(textPage("x")))).toBe("Title\nx\n\n> /pen");
  input.write("ding\r");
  expect((await until(() => received[0])).text).toBe("/pending");
});

test("tab completes a command and its argument", async () => {
  const { input, received } = terminal({ isTTY: true });
  for (const key of "/ru\tb\t\r") {
    input.write(key);
    await until(() => input.readableLength === 0);
  }
  expect((await until(() => received[0])).text).toBe("/runbook backup");
});

test("Ctrl-C raises SIGINT", async () => {
  const kill = vi.spyOn(process, "kill").mockReturnValue(true);
  terminal({ isTTY: true }).input.write("\x03");
  expect(await until(() => kill.mock.calls[0])).toEqual([process.pid, "SIGINT"]);
});

test("a closed pipe is a broken channel, not a crash", async () => {
  const output = new Writable({ write: (_chunk, _encoding, done) => done(new Error("EPIPE")) });
  const adapter = createTerminalAdapter({ output });
  expect(await adapter.send("", { part: { text: "a" } })).toMatchObject({ kind: "misconfigured" });
  expect(await adapter.send("", { part: { text: "b" } })).toMatchObject({ kind: "misconfigured" });
});
