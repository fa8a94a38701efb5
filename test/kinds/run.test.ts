import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { describe, expect, test } from "vitest";
import { libraryJob } from "../../src/config/library-job.ts";
import { runJob } from "../../src/kinds/run-job.ts";
import { createMask } from "../../src/secrets/mask.ts";
import { systemClock } from "../../src/time/clock.ts";

const SECRET = "hunter2-hunter2";

function run(keys, context = {}) {
  const defaults = { slot: 0, startedAt: 0, coalesced: 1, memory: {}, home: tmpdir(), env: { PATH: process.env.PATH } };
  const rest = { mask: createMask([SECRET]), signal: new AbortController().signal, onProcess() {} };
  return runJob(libraryJob({ id: "a", ...keys }, "UTC"), { ...defaults, ...rest, ...context }, systemClock);
}
const json = (text, then = "") => run({ command: `printf '%s' '${text}'; ${then}`, output: "json" });
const liveIn = (group) =>
  execFileSync("ps", ["-A", "-o", "pgid=,stat="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => new RegExp(`^\\s*${group}\\s+[^Z\\s]`).test(line));

describe("a command's text", () => {
  test.each(["Release adds a [SILENT] flag", "Done\n[SILENT]", '{"silent":true}', "  2*3*4\n\t<tag>"])(
    "%j is posted unchanged",
    async (text) => {
      expect(await run({ command: `echo '${text}'` })).toMatchObject({
        status: "ok",
        text,
        silent: false,
        format: "text",
      });
    },
  );

  test("that is only a newline, or only on stderr, makes a quiet run", async () => {
    expect(await run({ command: "echo" })).toMatchObject({ status: "ok", silent: true });
    expect(await run({ command: "echo careful >&2" })).toMatchObject({
      silent: true,
      text: "",
      stderr: "careful",
    });
  });

  test("loses its colour codes, even one inside a secret", async () => {
    expect((await run({ command: "printf '\\033[31mred\\033[0m hunter2-\\033[1mhunter2'" })).text).toBe("red [masked]");
  });

  test("past 1 MiB keeps its head and tail, and says how much is left out", async () => {
    const { text } = await run({ command: "seq 1 1000000" });
    const [start, leftOut, end] = text.split(/\n\[… ([\d,]+) bytes left out …\]\n/);
    expect([start.slice(0, 4), end.slice(-14)]).toEqual(["1\n2\n", "999999\n1000000"]);
    expect(start.length + Number(leftOut.replaceAll(",", "")) + end.length + 1).toBe(6_888_896);
    expect(text.length).toBeLessThan(2 ** 20);
  });

  test("is whole when a character arrives in two pieces", async () => {
    expect((await run({ command: "printf '\\342\\234'; sleep 0.05; printf '\\205'" })).text).toBe("✅");
  });
});

describe("a command that fails", () => {
  test("gives the tail of stderr, or else of stdout, with its exit code", async () => {
    expect(await run({ command: "echo out; echo err >&2; exit 3" })).toMatchObject({
      status: "error",
      text: "err",
      evidence: { exitCode: 3 },
    });
    expect(await run({ command: "echo out; exit 1" })).toMatchObject({ status: "error", text: "out" });
  });

  test("by a signal names it", async () => {
    expect(await run({ command: "kill -9 $$" })).toMatchObject({ status: "error", evidence: { signal: "SIGKILL" } });
  });

  test("to start in a missing folder says so", async () => {
    expect(await run({ command: "true", cwd: "/no/such/folder" })).toMatchObject({
      status: "error",
      text: "The folder /no/such/folder does not exist.",
      evidence: { neverStarted: true },
    });
  });

  test("to find its shell says so", async () => {
    expect(await run({ command: "true", shell: "/no/such/shell" })).toMatchObject({
      status: "error",
      text: expect.stringContaining("/no/such/shell"),
      evidence: { exitCode: 127 },
    });
  });

  test.each(["sleep 99 & sleep 99", "trap '' TERM; sleep 99 & sleep 99"])(
    "to end in time leaves no process: %s",
    async (command) => {
      let group;
      const result = await run(
        { command: `echo begun; ${command}`, timeout: "1s" },
        { onProcess: (pid) => (group = pid) },
      );
      expect(result).toMatchObject({ status: "timeout", text: "Timed out after 1s.\nbegun" });
      await expect.poll(() => liveIn(group)).toEqual([]);
    },
  );
});

test("a command may open /dev/stdout and /dev/stderr by name", async () => {
  const result = await run({ command: "echo one; echo two > /dev/stdout; echo careful > /dev/stderr" });
  expect(result).toMatchObject({ status: "ok", text: "one\ntwo", stderr: "careful" });
});

test("what a process left behind prints later reaches no other run", async () => {
  await run({ command: "(sleep 0.7; echo stray; echo stray >&2) &" });
  const later = await Promise.all(Array.from({ length: 20 }, () => run({ command: "sleep 0.5; echo mine" })));
  expect(new Set(later.map(({ text, stderr }) => text + (stderr ?? "")))).toEqual(new Set(["mine"]));
});

test("a command is the process on record, in the shell that it names, with nothing to read", async () => {
  let recorded;
  const keys = { shell: "bash", command: 'echo "$$ $0 $# ${BASH_VERSION:+bash} [$(cat)]"' };
  const { text } = await run(keys, { onProcess: (pid) => (recorded = pid) });
  expect(text).toBe(`${recorded} bash 0 bash []`);
});

test("a command ends with its shell, though a child holds the pipes open", async () => {
  let group;
  const result = await run({ command: "sleep 99 & echo started" }, { onProcess: (pid) => (group = pid) });
  process.kill(-group);
  expect(result).toMatchObject({ status: "ok", text: "started" });
});

test("a command gets its run and the environment, less the bot's credentials unless it asks", async () => {
  const env = {
    PATH: process.env.PATH,
    MINE: "x",
    NTFY_TOKEN: "t1",
    TELEGRAM_BOT_TOKEN: "t2",
    WHILEAWAY_INPUT: "stale",
  };
  const command =
    'echo "$WHILEAWAY_JOB $WHILEAWAY_SLOT $WHILEAWAY_SINCE $WHILEAWAY_STATE $MINE [$NTFY_TOKEN$WHILEAWAY_INPUT] $TELEGRAM_BOT_TOKEN"';
  const { text } = await run(
    { command, env: { TELEGRAM_BOT_TOKEN: "t3" } },
    { env, since: 1000, memory: { state: { n: 1 } } },
  );
  expect(text).toBe('a 1970-01-01T00:00:00.000Z 1970-01-01T00:00:01.000Z {"n":1} x [] t3');
});

describe("structured output", () => {
  const QUIET = '{"silent":true,"text":"Checked 4 feeds"}';

  test("that is silent keeps its text", async () => {
    expect(await json(QUIET)).toMatchObject({ status: "ok", silent: true, text: "Checked 4 feeds" });
  });

  test("cannot silence a failure", async () => {
    expect(await json(QUIET, "exit 1")).toMatchObject({ status: "error", silent: false });
    expect(await json('{"silent":true,"status":"error"}')).toMatchObject({ status: "error", silent: false });
  });

  test("may give a missing text as null", async () => {
    expect(await json('{"title":"Hi","text":null}')).toMatchObject({ status: "ok", title: "Hi", text: "" });
  });

  test("may come with a byte order mark and CRLF", async () => {
    expect(await json('\ufeff{\r\n"title":"Hi"\r\n}\r\n')).toMatchObject({ status: "ok", title: "Hi", silent: false });
  });

  test.each([
    ['{"silent":"yes"}', /silent: .*boolean/],
    ['{"txet":"Hi"}', /txet/],
    ['{"text":', /not valid JSON/],
    ["[1]", /object/],
    [`{"state":"${"x".repeat(70_000)}"}`, /limit is 65536/],
    [`{"state":${"[".repeat(20_000)}${"]".repeat(20_000)}}`, /nested more than/],
  ])("that does not fit is an error that names the cause (%#)", async (text, cause) => {
    expect(await json(text)).toMatchObject({ status: "error", text: expect.stringMatching(cause) });
  });

  test("that is broken shows no part of a secret", async () => {
    expect((await json(`{"text": oops ${SECRET} and more}`)).text).not.toMatch(/hunt|ter2/);
  });
});

describe("notify", () => {
  test("failure silences every ok run, and always silences none", async () => {
    expect(await run({ command: "echo fine", notify: "failure" })).toMatchObject({ silent: true, text: "fine" });
    expect(await run({ command: "true", notify: "always" })).toMatchObject({ silent: false });
  });

  test("change is what a watch does anyway, so the same news twice is posted twice", () => {
    expect(libraryJob({ id: "a", watch: "http://127.0.0.1/", notify: "change" }, "UTC").notify).toBe("output");
  });

  test("change posts the first text, then only differences", async () => {
    const step = (text, lastText) => run({ message: text, notify: "change" }, { memory: { lastText } });
    expect(await step("a\nb")).toMatchObject({ silent: false, text: "a\nb", memory: { lastText: "a\nb" } });
    expect(await step("a\nb", "a\nb")).toMatchObject({ silent: true });
    expect(await step("a\nc", "a\nb")).toMatchObject({ silent: false, text: expect.stringMatching(/b\n.*c$/) });
  });
});

describe("a function", () => {
  test("that throws is an error, masked", async () => {
    const result = await run({ run: () => Promise.reject(new Error(`No access with ${SECRET}`)) });
    expect(result).toMatchObject({ status: "error", text: "No access with [masked]" });
  });

  test("that ignores its signal is given up on", async () => {
    expect(await run({ run: () => new Promise(() => {}), timeout: "1s" })).toMatchObject({ status: "timeout" });
  });
});
