import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Job, WaitingError, Worker } from "bullmq";
import type { BotEnvironment } from "../config/environment.ts";
import type { StopReason } from "../core/execution.ts";
import type { Log } from "../core/log.ts";
import { failure, type Result } from "../core/result.ts";
import { stopped } from "../kinds/run-job.ts";
import { systemClock, within } from "../time/clock.ts";
import { SECOND_MS } from "../time/units.ts";
import { createBoard, type Ticket } from "./board.ts";
import { openProcessNotes } from "./leftovers.ts";
import { type Order, queueNameOf } from "./messages.ts";
import { createOrders } from "./orders.ts";
import { createPerformer } from "./perform.ts";
import { connect, FAIL_FAST, PREFIX, watchOutages } from "./redis.ts";
import { createTaker } from "./take.ts";

const BEAT_MS = SECOND_MS;
const RETRY_MS = 250;
/** A lock must have lapsed when the bot gives a run up, or its order could not be removed. */
const LOCK_MS = 15 * SECOND_MS;
/** The steps of a shutdown. Together they stay under the ten seconds that a service manager allows. */
const FINISH_RUNS_MS = 3000;
const STOP_RUNS_MS = 5500;
const LEAVE_QUEUE_MS = 500;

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
  const orders = createOrders(redis);
  const take = createTaker(board, mine);
  const perform = createPerformer(home, environment);
  const notes = openProcessNotes(home, log);
  const handling = new Map<string, Promise<boolean>>();
  const running = new Map<string, AbortController>();
  let phase: "working" | "finishing" | "stopping" | "stopped" = "working";
  const isWorking = () => phase === "working";

  const connection = connect(queueUrl, { maxRetriesPerRequest: null });
  const options = { connection, prefix: PREFIX, concurrency, lockDuration: LOCK_MS, stalledInterval: LOCK_MS };
  const queue = new Worker(queueNameOf(name), receive, { ...options, maxStalledCount: 0, runRetryDelay: SECOND_MS });
  // The tickets, not the queue, say what became of a run, and outages are told once.
  queue.on("error", () => {});
  watchOutages(redis, log);
  queue.on("failed", (job) => job && insist(() => putBack(job), isWorking));
  queue.once("ready", () => log("info", `The worker ${name} is ready, and runs up to ${concurrency} at once.`));
  const beat = () => checkIn().catch(() => {});
  redis.on("ready", beat);
  const timer = setInterval(beat, BEAT_MS);

  async function receive(job: Job<Order>, token?: string): Promise<void> {
    const { id = "", data } = job;
    const handled = handling.get(id) ?? handle(id, data).finally(() => handling.delete(id));
    handling.set(id, handled);
    if (await handled) return;
    await job.moveToWait(token);
    throw new WaitingError();
  }

  /** Runs an order that is still on offer, and leaves its result. False when it is left to another worker. */
  async function handle(id: string, order: Order): Promise<boolean> {
    const taken = await insist(() => take(id), isWorking);
    if (!taken) return taken !== undefined;
    const result = await run(id, order);
    const finish = () => board.finish(id, result).then(() => true);
    await insist(finish, () => phase !== "stopped");
    return true;
  }

  /** An order that a broken connection lost looks stalled to BullMQ, but its ticket proves that nobody started it. */
  async function putBack({ id = "", data }: Job<Order>): Promise<boolean> {
    const [ticket] = await board.read([id]);
    if (ticket?.state === "offered") await orders.add(queue.name, id, data);
    return true;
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
  async function checkIn(): Promise<void> {
    const ids = [...running.keys()];
    const [tickets] = await Promise.all([
      board.read(ids),
      board.showPresence(mine.detail),
      isWorking() && board.showPresence(queueNameOf(name)),
    ]);
    for (const [index, id] of ids.entries()) {
      const ticket = tickets[index];
      const controller = running.get(id);
      if (!controller) continue;
      // Redis has restarted with none of its data, or with old data.
      if (!ticket || ticket.state === "offered") await board.swap(id, ticket, mine);
      else if (ticket.state !== "taken") controller.abort("stopped" satisfies StopReason);
    }
  }

  return {
    /** Takes no more runs, gives those in hand a moment, then interrupts them. Returns how many results are lost. */
    async stop(): Promise<number> {
      phase = "finishing";
      const paused = queue.pause().catch(() => {});
      await within(systemClock, FINISH_RUNS_MS, Promise.all(handling.values()));
      phase = "stopping";
      for (const controller of running.values()) controller.abort("shutdown" satisfies StopReason);
      await within(systemClock, STOP_RUNS_MS, Promise.all(handling.values()));
      const lost = handling.size;
      phase = "stopped";
      clearInterval(timer);
      await within(systemClock, LEAVE_QUEUE_MS, paused);
      await within(systemClock, LEAVE_QUEUE_MS, queue.close(true));
      connection.disconnect();
      redis.disconnect();
      return lost;
    },
  };
}

/** Tries until there is an answer, for as long as one is `wanted`. */
async function insist<T>(attempt: () => Promise<T | undefined>, wanted: () => boolean): Promise<T | undefined> {
  for (; wanted(); await sleep(RETRY_MS)) {
    const answer = await attempt().catch(() => undefined);
    if (answer !== undefined) return answer;
  }
}
