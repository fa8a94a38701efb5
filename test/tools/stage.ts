import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { startFakeModelAs, type Turn } from "../support/fake-model.ts";
import { createStage } from "../support/stage.ts";

export const call = (name: string, input: unknown = {}): Turn => ({ calls: [[name, input]] });
export const report = (text: string) => call("report", { text });

/** A home with Telegram and a scripted model, which is as strict about tool schemas as Vertex. */
export async function stageWith(file: object | string, script: Turn[], env: Record<string, string> = {}) {
  const model = await startFakeModelAs("vertex", ...script);
  onTestFinished(async () => {
    await model.close();
    expect(model.violations).toEqual([]);
  });
  const channels = { me: "telegram:4242" };
  const { home, telegram } = await createStage("", { ...model.env, DISCORD_BOT_TOKEN: "", ...env });
  const source =
    typeof file === "string" ? `${file}\nchannels: { me: "${channels.me}" }` : JSON.stringify({ channels, ...file });
  home.write("jobs.yaml", source);
  return {
    home,
    telegram,
    model,
    /** A file in the home, or "" when there is none. */
    read: (name: string) => (existsSync(join(home.path, name)) ? readFileSync(join(home.path, name), "utf8") : ""),
    /** What the model had been told by its tools when it made its last request. */
    results: () => model.requests.at(-1)?.messages.flatMap(({ role, content }) => (role === "tool" ? content : [])),
    offered: () => model.requests.at(-1)?.tools.map((tool) => tool.function.name),
    /** Runs a job by hand and gives its receipt. */
    async run(id = "a") {
      await home.cli("run", id);
      return home.json("result", id);
    },
  };
}
