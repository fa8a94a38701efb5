import { expect, onTestFinished, test, vi } from "vitest";
import { UserError } from "../../../src/core/errors.ts";
import { answerOwner } from "../../../src/kinds/prompt/assistant.ts";
import { startFakeModel } from "../../support/fake-model.ts";

async function startChat(...script) {
  const model = await startFakeModel(...script);
  onTestFinished(model.close);
  const tools = {
    listJobs: () => "backup: failing",
    readJob(id) {
      throw new UserError(`No job is called ${id}.`);
    },
    readRun: (runId) => `Run ${runId}: disk full`,
    propose: vi.fn(() => "Shown to the owner."),
  };
  const signal = new AbortController().signal;
  const ask = (question, about) =>
    answerOwner({ env: model.env, question, about, now: 0, zone: "Asia/Tokyo", signal, tools });
  const said = () =>
    model.requests.at(-1).messages.flatMap(({ role, content }) => (role === "assistant" ? [] : content));
  return { model, tools, ask, said };
}

test("answers from jobs and runs, and hears of its mistakes", async () => {
  const calls = [
    ["list_jobs", ""],
    ["read_run", { runId: 7 }],
    ["read_job", { id: "x" }],
    ["fetch", {}],
  ];
  const { ask, said } = await startChat({ calls }, { text: "The disk is full." });
  expect(await ask("What broke?")).toEqual({ text: "The disk is full.", tokens: 200 });
  expect(said().slice(1)).toEqual([
    "What broke?",
    "backup: failing",
    "Run 7: disk full",
    "Error: No job is called x.",
    "Error: there is no tool named fetch.",
  ]);
});

test("knows the time and the result that was replied to, but no credential", async () => {
  const { model, ask, said } = await startChat({ text: "Yes." });
  await ask(`Is ${model.env.MODEL_API_KEY} right?`, "Backup failed");
  expect(said().join()).toMatch(/09:00 in Asia\/Tokyo.*Backup failed.*Is \[masked\] right/s);
});

test.each([
  ["reminder", { when: "tomorrow 9am", text: "Tea" }],
  ["watch", { url: "https://shop.example", select: ".price" }],
  ["prompt", { prompt: "Sum up", schedule: "weekdays at 8:30", sites: ["a.example"] }],
])("proposes a %s, and can slip in nothing else", async (kind, input) => {
  const { tools, ask } = await startChat(
    { calls: [[`propose_${kind}`, { ...input, kind: "command", command: "ls" }]] },
    { text: "Confirm?" },
  );
  await ask("Please");
  expect(tools.propose.mock.calls).toEqual([[{ kind, ...input }]]);
});

test("gives up on a model that never answers", async () => {
  const { ask } = await startChat(...Array(8).fill({ calls: [["list_jobs", {}]] }));
  await expect(ask("Well?")).rejects.toThrow("no answer after 8 turns");
});
