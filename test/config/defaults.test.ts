import { expect, test } from "vitest";
import { oneJob, open, refusalOf } from "./home-folder.ts";

const file = (defaults, jobs) => `defaults: { ${defaults} }\njobs:\n${jobs.map((job) => `  ${job}\n`).join("")}`;
const jobsWith = (defaults, ...jobs) => Object.fromEntries(open(file(defaults, jobs)).catalog.jobs);

test("a job's own key wins, mappings are merged, and null removes a default", () => {
  const { a, b } = jobsWith(
    "timeout: 10m, lock: repo, env: { A: one, B: two }",
    "a: { command: ls }",
    "b: { command: ls, timeout: 1m, lock: null, env: { B: null, C: three } }",
  );
  expect([a.timeoutMs, a.lock, a.task.env]).toEqual([600_000, "repo", { A: "one", B: "two" }]);
  expect([b.timeoutMs, b.lock, b.task.env]).toEqual([60_000, undefined, { A: "one", C: "three" }]);
});

test("a default passes over the jobs for which it would be wrong", () => {
  const { dump, step, note, nas, site } = jobsWith(
    "schedule: hourly, lock: repo, worker: nas, retries: 5, notify: failure, stderr: ignore",
    "dump: { command: ls }",
    "step: { command: ls, after: dump, idempotent: true }",
    "note: { message: hi }",
    "nas: { expect: true }",
    "site: { check: 'https://example.com' }",
  );
  expect(dump).toMatchObject({
    schedule: {},
    worker: "nas",
    retries: 0,
    notify: "failure",
    task: { stderr: "ignore" },
  });
  expect([step.schedule, step.retries, site.retries]).toEqual([undefined, 5, 5]);
  expect([note.notify, note.worker, nas.lock, nas.worker]).toEqual(["output", undefined, undefined, undefined]);
});

test.each([
  ["timeout: soon", ["a: { message: hi }"], "1: defaults.timeout: "],
  ["okExit: none", ["a: { message: hi }"], "1: defaults.okExit: "],
  ["to: nowhere", ["a: { message: hi }", "b: { message: hi }"], /^jobs.yaml:1: defaults.to: [^\n]*$/],
  ["command: ls", ["a: { message: hi }"], "1: defaults.command: This key can only be a job's own."],
  ["", ["a: { message: hi, after: a }"], "3: jobs.a.after: This makes a cycle, which would never end: a → a."],
  ["", ["a: { message: hi, after: b }", "b: { message: hi, after: a }"], "a → b → a"],
  ["", ["backup: { message: hi }", "b: { message: hi, after: Backup }"], 'Did you mean "backup"?'],
  ["", ["a: { message: hi }", "b: { message: hi, after: [a] }"], "Name one, not a list."],
  ["", ["a: { message: hi }", "b: { expect: true, after: a }"], "cannot be started from here"],
  ["", ["b: { expect: true, lock: a }"], "cannot be made to wait"],
  ["", ["a: { message: hi, lock: true }"], "Give the lock a name"],
  ["", ["a: { message: hi, lock: false }"], "Give the lock a name"],
])("defaults { %s } with %j is refused", (defaults, jobs, cause) => {
  expect(refusalOf(() => open(file(defaults, jobs)))).toMatch(cause);
});

test("200 jobs can follow one job, and no more", () => {
  const steps = (count) => Array.from({ length: count }, (_, n) => `j${n + 1}: { message: hi, after: j${n >> 1} }`);
  expect(Object.keys(jobsWith("", "j0: { message: hi }", ...steps(200)))).toHaveLength(201);
  expect(() => jobsWith("", "j0: { message: hi }", ...steps(201))).toThrow('At most 200 jobs can follow "j0"');
});

test("a lock that only one job has is warned of", () => {
  const jobs = ["a: { command: ls }", "b: { command: ls }", "c: { command: ls, lock: rpeo }"];
  expect(open(file("lock: repo", jobs)).warnings).toEqual([
    expect.stringContaining('"c" is the only one with the lock'),
  ]);
});

test.each([
  [oneJob("command: ls", "keep: 1.000"), "jobs.a.keep: Write the number with no dots"],
  [oneJob("prompt: hi", "budget: { tokens: 200.000 }"), "budget.tokens: Write the number with no dots"],
  [oneJob("check:", "  url: https://example.com", "  contains: issue #5"), "from the # on as a comment"],
  ["tools:\n  t:\n    command: ls\n    description: d\n    args:\n      N: An issue, as in #5\n", "as a comment"],
])("%j is not read as something else", (yaml, cause) => {
  expect(refusalOf(() => open(yaml))).toContain(cause);
});
