import { parentPort, workerData } from "node:worker_threads";
import { errorMessage } from "../core/errors.ts";
import type { ThreadAnswer } from "./thread.ts";

const { default: work } = await import(workerData.module);
const answer: ThreadAnswer<unknown> = await work(workerData.input).then(
  (value: unknown) => ({ value }),
  (error: unknown) => ({ error: errorMessage(error) }),
);
parentPort?.postMessage(answer);
