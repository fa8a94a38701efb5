import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { UserError } from "../core/errors.ts";
import { withDeadline } from "../net/network.ts";

const READING_MS = 20_000;
const HEAP_MB = 1024;

export type ThreadAnswer<T> = { value: T } | { error: string };

/**
 * Calls the default export of `module`, a path under kinds/, on a thread of its own.
 * No page can then freeze the bot, and the parsers' memory is given back.
 */
export async function inThread<Work extends (input: never) => Promise<unknown>>(
  module: string,
  input: Parameters<Work>[0],
  signal: AbortSignal,
): Promise<Awaited<ReturnType<Work>>> {
  // A thread cannot load TypeScript, so the source uses the build too.
  const built = import.meta.url.replace(/src(\/web\/thread)\.ts$/, "dist/src$1.js");
  return await withDeadline({ limitMs: READING_MS, who: "The page's parser", stopping: signal }, async (deadline) => {
    const worker = new Worker(new URL("thread-main.js", built), {
      workerData: { module: new URL(`../kinds/${module}.js`, built).href, input },
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
      // Flags of an embedding program, such as --input-type, may not suit a thread.
      execArgv: [],
    });
    try {
      const [message] = await once(worker, "message", { signal: deadline });
      const answer: ThreadAnswer<Awaited<ReturnType<Work>>> = message;
      if ("error" in answer) throw new UserError(answer.error);
      return answer.value;
    } catch (error) {
      const outOfMemory = (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY";
      throw outOfMemory ? new UserError(`Reading the page takes more than ${HEAP_MB} MB of memory.`) : error;
    } finally {
      // A late error has nobody left to hear it.
      await worker.on("error", () => {}).terminate();
    }
  });
}
