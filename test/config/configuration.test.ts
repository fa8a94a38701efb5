import { appendFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeHome, oneJob, open, openHome } from "./home-folder.ts";

const saying = (text) => oneJob(`message: ${text}`);
const eventually = (read) => expect.poll(read, { timeout: 20_000 });

function watched(home = makeHome({ "jobs.yaml": saying("one") })) {
  const config = openHome(home);
  const errors = [];
  let told = config.catalog;
  config.onChange(() => {
    told = config.catalog;
  });
  onTestFinished(config.watch({ onError: (message) => errors.push(message) }));
  return { config, errors, path: join(home, "jobs.yaml"), text: () => told.jobs.get("a")?.task.text };
}

function saveByRename(path, text) {
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

test("each save is loaded, however the editor makes it", async () => {
  const { path, text, errors } = watched();
  saveByRename(path, saying("two"));
  await eventually(text).toBe("two");
  writeFileSync(path, "");
  appendFileSync(path, saying("three"));
  await eventually(text).toBe("three");
  expect(errors).toEqual([]);
});

test("a linked file is followed, also when the link is moved", async () => {
  const [home, first, second] = [makeHome(), makeHome({ j: saying("one") }), makeHome({ j: saying("three") })];
  symlinkSync(join(first, "j"), join(home, "jobs.yaml"));
  const { path, text } = watched(home);
  saveByRename(join(first, "j"), saying("two"));
  await eventually(text).toBe("two");
  rmSync(path);
  symlinkSync(join(second, "j"), path);
  await eventually(text).toBe("three");
  writeFileSync(join(second, "j"), saying("four"));
  await eventually(text).toBe("four");
});

test("a file that appears after the start is loaded", async () => {
  const { path, text } = watched(makeHome());
  writeFileSync(path, saying("one"));
  await eventually(text).toBe("one");
});

test("a bad edit keeps the last good jobs, and is told once", async () => {
  const { path, text, errors, config } = watched();
  writeFileSync(path, oneJob("mesage: two"));
  await eventually(() => errors).toEqual([expect.stringContaining("jobs.yaml:3: ")]);
  writeFileSync(path, `\n${oneJob("mesage: two")}`);
  await setTimeout(500);
  rmSync(path);
  await eventually(() => errors.at(-1)).toContain("is gone");
  expect(errors).toHaveLength(2);
  expect(config.catalog.jobs.get("a").task.text).toBe("one");
  writeFileSync(path, saying("two"));
  await eventually(text).toBe("two");
});

test("an emptied file keeps the last good jobs", async () => {
  const { path, errors, config } = watched();
  writeFileSync(path, "");
  await eventually(() => errors).toEqual([expect.stringContaining("is empty")]);
  expect(config.catalog.jobs.size).toBe(1);
});

test("a job that a save or chat does not touch stays the same object", async () => {
  const { path, config } = watched();
  const job = config.catalog.jobs.get("a");
  config.chat.addOwner("telegram", "1");
  appendFileSync(path, "  b: { command: ls }\n");
  await eventually(() => config.catalog.jobs.size).toBe(2);
  expect(config.catalog.jobs.get("a")).toBe(job);
});

const longFile = Array.from({ length: 2000 }, (_, index) => `  j${index}: { schedule: daily at 9:00, message: hi }\n`);

test("a long file is loaded in steps, and takes effect whole", async () => {
  const { path, config } = watched();
  const sizes = new Set();
  appendFileSync(path, longFile.join(""));
  for (; !sizes.has(2001); await setImmediate()) sizes.add(config.catalog.jobs.size);
  expect([...sizes]).toEqual([1, 2001]);
  const before = config.catalog.jobs.get("j1999").timezone;
  config.chat.setTimezone("Asia/Tokyo");
  expect(config.catalog.jobs.get("j1999").timezone).toBe(before);
  await eventually(() => config.catalog.jobs.get("j1999").timezone).toBe("Asia/Tokyo");
});

test("a program adds and removes jobs, and nothing in them is expanded", () => {
  const config = open("");
  const run = () => "hi";
  config.addJob({ id: "f", schedule: "every 1m", run, retries: 2, idempotent: true });
  config.addJob({ id: "m", message: "${UNSET}" });
  expect(config.catalog.jobs.get("f")).toMatchObject({ origin: "library", task: { run }, retries: 2 });
  expect(config.catalog.jobs.get("f").written).toEqual({ kind: "function" });
  expect(config.removeJob("f")).toBe(true);
  expect([...config.catalog.jobs.values()].map(({ task }) => task.text)).toEqual(["${UNSET}"]);
});

test.each([
  [{ id: "A", message: "hi" }, "taken by a job in jobs.yaml"],
  [{ id: "f", run: "ls" }, "f.run: Expected a function"],
  [{ id: "f", run() {}, worker: "nas" }, "f.worker: "],
  [{ id: "f", message: "hi", to: "nowhere" }, 'no channel "nowhere"'],
  [{ id: "f", message: "hi", mention: [2 ** 60] }, "f.mention: "],
  [{ message: "hi" }, 'needs an "id"'],
])("a program's job %j is refused", (definition, cause) => {
  expect(() => open(saying("one")).addJob(definition)).toThrow(cause);
});

test("10,000 jobs added one by one are announced once", async () => {
  const config = open("");
  const changed = vi.fn(() => config.catalog.jobs.size);
  config.onChange(changed);
  for (let n = 0; n < 10_000; n++) await config.addJob({ id: `j${n}`, message: "hi" });
  await setImmediate();
  expect(changed.mock.results.map(({ value }) => value)).toEqual([10_000]);
});

test("a program's settings win over the file's, and it may bring a platform", () => {
  const { catalog } = open(`timezone: Asia/Tokyo\nkeep: 5\nconcurrency: 2\n${oneJob("command: ls", "to: app")}`, {
    platforms: ["sms"],
    overrides: { timezone: "Europe/Berlin", keep: 9, concurrency: undefined, channels: { app: "sms:+1 555" } },
  });
  expect(catalog).toMatchObject({
    keep: 9,
    concurrency: 2,
    channels: [{ name: "app", platform: "sms", target: "+1 555" }],
  });
  expect(catalog.jobs.get("a").timezone).toBe("Europe/Berlin");
});
