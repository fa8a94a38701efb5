import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createBot, type JobDefinition } from "whileaway";
import { createHome } from "../test/support/bot-process.ts";
import { startFakeModel } from "../test/support/fake-model.ts";
import { elapsedMs, medianOf, print } from "./measure.ts";

const ROUNDS = 7;

/** Each kind of job through the built library, from `run` to its receipt. */
export async function kinds(): Promise<void> {
  let version = 0;
  const site = createServer(({ url = "" }, response) => {
    const rows = Array.from(
      { length: Number(url.slice(1)) / 50 },
      (_, row) => `<p>Item ${row} of version ${version}, in stock now</p>`,
    );
    version++;
    response.writeHead(200, { "content-type": "text/html" }).end(rows.join("\n"));
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = (bytes: number) => `http://127.0.0.1:${(site.address() as AddressInfo).port}/${bytes}`;
  const model = await startFakeModel(...Array(2 * ROUNDS).fill({ calls: [["report", { text: "All is well" }]] }));
  const printing = (bytes: number) => `yes a line of output | head -c ${bytes}`;
  const jobs: Record<string, Omit<JobDefinition, "id">> = {
    function: { run: () => "Done" },
    message: { message: "Tea" },
    "command, 10 bytes": { command: "echo done" },
    "command, 100 KB": { command: printing(100_000) },
    "command, 1 MB": { command: printing(1_000_000) },
    "watch, 200 KB, all changed": { watch: page(200_000) },
    "watch, 2 MB, all changed": { watch: page(2_000_000) },
    "prompt, 10 KB of input": { prompt: "Sum it up", input: { command: printing(10_000) } },
    "prompt, 100 KB of input": { prompt: "Sum it up", input: { command: printing(100_000) } },
  };

  const home = createHome();
  const bot = createBot({
    home: home.path,
    env: { PATH: process.env.PATH, ...model.env },
    channels: { me: { send() {} } },
  });
  await bot.start();
  for (const [index, [name, job]] of Object.entries(jobs).entries()) {
    bot.addJob({ id: `job${index}`, ...job });
    const run = async () => {
      const { status, text } = await bot.run(`job${index}`);
      if (status !== "ok") throw new Error(`${name}: ${text}`);
    };
    print(`Library run: ${name}`, await medianOf(ROUNDS, () => elapsedMs(run)), "ms");
  }
  await bot.stop();
  await Promise.all([home.close(), model.close()]);
  site.close();
}
