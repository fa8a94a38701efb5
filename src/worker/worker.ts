import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Job, WaitingError, Worker } from "bullmq";
import type { BotEnvironment } from "../config/environment.ts";
import { stopped } from "../jobs/run.ts";
import type { StopReason } from "../model/execution.ts";
import type { Log } from "../model/log.ts";
import { failure, type Result } from "../model/result.ts";
import { SECOND_MS } from "../model/time/units.ts";
import { createBoard, type Ticket } from "./board.ts";
import { openProcessNotes } from "./leftovers.ts";
import { type Order, queueNameOf } from "./messages.ts";
import { createPerformer } from "./perform.ts";
import { connect, FAIL_FAST, PREFIX, watchOutages } from "./redis.ts";

const BEAT_MS = SECOND_MS;
const PRESENCE_MS = 5 * SECOND_MS;
const RETRY_MS = 250;
/** A lock must have lapsed when the bot gives a run up, or its order could not be removed. */
const LOCK_MS = 15 * SECOND_MS;
/** The steps of a shutdown. Together they stay under the ten seconds that a service manager allows. */
const FINISH_RUNS_MS = 3000;
const STOP_RUNS_MS = 5500;
const LEAVE_QUEUE_MS = 500;

const LAPSED = "The bot was away when a worker got to this run, so it was not started.";
const MISLAID = "This run was lost on its way to a worker, when a connection broke.";

interface WorkerOptions {
  name: string;
  concurrency: number;
  queueUrl: string;
  home: string;
  environment: BotEnvironment;
  log: Log;
}

/** Takes runs from the queue until it is stopped. It outlasts any outage of Redis. */
export function startWorker({ name, concurrency, queueUrl, home, environment, log }: WorkerOptions) {
  const mine: Ticket = { state: "taken", detail: `worker:${randomUUID()}` };
  const redis = connect(queueUrl, FAIL_FAST);
  const board = createBoard(redis);
  const perform = createPerformer(home, environment);
  const notes = openProcessNotes(home, log);
  const handling = new Map<string, Promise<void>>();
  const running = new Map<string, AbortController>();
  let phase: "working" | "finishing" | "stopping" | "stopped" = "working";

  const connection = connect(queueUrl, { maxRetriesPerRequest: null });
  const options = { connection, prefix: PREFIX, concurrency, lockDuration: LOCK_MS, stalledInterval: LOCK_MS };
  const queue = new Worker(queueNameOf(name), receive, { ...options, maxStalledCount: 0, runRetryDelay: SECOND_MS });
  // The tickets, not the queue, say what became of a run, and outages are told once.
  queue.on("error", () => {});
  watchOutages(redis, log);
  queue.on("failed", (job) => job?.id && handle(job.id, async () => failure("error", MISLAID, { neverStarted: true })));
  queue.once("ready", () => log("info", `The worker ${name} is ready, and runs up to ${concurrency} at once.`));
  const timer = setInterval(() => beat().catch(() => {}), BEAT_MS);

  async function receive(job: Job<Order>, token?: string): Promise<void> {
    if (phase !== "working") {
      await job.moveToWait(token);
      throw new WaitingError();
    }
    const { id = "", data } = job;
    await handle(id, () => run(id, data));
  }

  /** Does the work if the run is still on offer, and leaves its result for the bot. */
  function handle(id: string, work: () => Promise<Result>): Promise<void> {
    async function takeAndFinish(): Promise<void> {
      const taken = await insist(() => take(id));
      if (!taken) return;
      const result = taken === "lapsed" ? failure("error", LAPSED, { neverStarted: true }) : await work();
      await insist(() => board.finish(id, result));
    }
    const handled = handling.get(id) ?? takeAndFinish().finally(() => handling.delete(id));
    handling.set(id, handled);
    return handled;
  }

  async function take(id: string): Promise<"fresh" | "lapsed" | undefined> {
    const [ticket] = await board.read([id]);
    // An earlier try took it, and its answer was lost.
    if (ticket?.state === "taken" && ticket.detail === mine.detail) return "fresh";
    if (ticket?.state !== "offered") return undefined;
    const bots = await board.present([ticket.detail]);
    await board.showPresence(mine.detail, PRESENCE_MS);
    if (bots.size > 0) return (await board.swap(id, ticket, mine)) ? "fresh" : take(id);
    return (await board.swap(id, ticket, { ...mine, state: "stopping" })) ? "lapsed" : take(id);
  }

  async function run(id: string, order: Order): Promise<Result> {
    if (phase === "stopping") return failure("interrupted", stopped("shutdown"), { neverStarted: true });
    const controller = new AbortController();
    running.set(id, controller);
    const result = await perform(order, { signal: controller.signal, onProcess: (pid) => notes.note(id, pid) });
    running.delete(id);
    notes.clear(id);
    log("info", `${order.card?.id}: ${result.status}`);
    return result;
  }

  /** Shows that this worker lives, and learns which of its runs are to stop. */
  async function beat(): Promise<void> {
    const ids = [...running.keys()];
    const [tickets] = await Promise.all([
      board.read(ids),
      board.showPresence(mine.detail, PRESENCE_MS),
      phase === "working" && board.showPresence(queueNameOf(name), PRESENCE_MS),
    ]);
    for (const [index, id] of ids.entries()) {
      const state = tickets[index]?.state;
      if (state === "stopping" || state === "abandoned") running.get(id)?.abort("stopped" satisfies StopReason);
      if (!state && running.has(id)) await board.restore(id, mine);
    }
  }

  async function insist<T>(action: () => Promise<T>): Promise<T | undefined> {
    while (phase !== "stopped") {
      try {
        return await action();
      } catch {
        await sleep(RETRY_MS);
      }
    }
  }

  const within = (limitMs: number, work: Promise<unknown>) => Promise.race([work, sleep(limitMs, 0, { ref: false })]);

  return {
    /** Takes no more runs, gives those in hand a moment, then interrupts them. Returns how many results are lost. */
    async stop(): Promise<number> {
      phase = "finishing";
      const paused = queue.pause().catch(() => {});
      await within(FINISH_RUNS_MS, Promise.all(handling.values()));
      phase = "stopping";
      for (const controller of running.values()) controller.abort("shutdown" satisfies StopReason);
      await within(STOP_RUNS_MS, Promise.all(handling.values()));
      const lost = handling.size;
      phase = "stopped";
      clearInterval(timer);
      await within(LEAVE_QUEUE_MS, paused);
      await within(LEAVE_QUEUE_MS, queue.close(true));
      connection.disconnect();
      redis.disconnect();
      return lost;
    },
  };
}
