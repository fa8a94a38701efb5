import { parentPort } from "node:worker_threads";
import { errorMessage } from "../core/errors.ts";
import type { ThreadAnswer, ThreadRequest } from "./thread.ts";

parentPort?.on("message", async ({ module, input }: ThreadRequest) => {
  const answer: ThreadAnswer<unknown> = await import(`../kinds/${module}.js`)
    .then(({ default: work }) => work(input))
    .then(
      (value: unknown) => ({ value }),
      (error: unknown) => ({ error: errorMessage(error) }),
    );
  parentPort?.postMessage(answer);
});
