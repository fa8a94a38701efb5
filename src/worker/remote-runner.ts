import { randomUUID } from "node:crypto";
import type { StopReason } from "../core/execution.ts";
import { type StoredJob, toStoredJob } from "../core/job.ts";
import type { Log } from "../core/log.ts";
import { failure, type Result } from "../core/result.ts";
import type { Workers } from "../engine/execute-run.ts";
import { stopped } from "../kinds/run-job.ts";
import { createBoard, DONE_CHANNEL, type Ticket } from "./board.ts";
import { createResultReader, type Order, PROTOCOL, queueNameOf } from "./messages.ts";
import { createOrders } from "./orders.ts";
import { connect, FAIL_FAST, watchOutages } from "./redis.ts";
import { type Followed, judge, judgeOutage } from "./verdict.ts";

const LOOK_EVERY_MS = 1000;
const LAST_LOOK_MS = 500;

interface Remote extends Followed {
  id: string;
  /** Until it is known to be in the queue. */
  order?: Order;
  /** An earlier process offered it, and may have died before it queued the order. */
  inherited: boolean;
  end(result: Result): void;
}

interface DispatcherOptions {
  queueUrl: string;
  ledgerId: string;
  log: Log;
  mask(text: string): string;
}

/** The bot's side. However many runs are away, it has two connections and takes one look at them all each second. */
export function createRemoteRunner({ queueUrl, ledgerId, log, mask }: DispatcherOptions): Workers {
  const redis = connect(queueUrl, FAIL_FAST);
  const news = connect(queueUrl, { autoResubscribe: false });
  const causeOf = watchOutages(redis, (level, message) => log(level, mask(message)));
  const board = createBoard(redis);
  const readResult = createResultReader(mask);
  const orders = createOrders(redis);
  const away = new Map<string, Remote>();
  const due = new Set<Remote>();
  /** The worker of each run whose traces are still to be removed. */
  const recorded = new Map<string, string>();
  let bot = "";
  let looking: Promise<void> | undefined;

  const idOf = (runId: number) => `${ledgerId}-${runId}`;
  const lookAtAll = () => lookAt(away.values());
  const timer = setInterval(lookAtAll, LOOK_EVERY_MS);
  redis.on("ready", () => {
    // Under a new name, only the offers that we renew stand.
    bot = `bot:${randomUUID()}`;
    lookAtAll();
  });
  news.on("ready", () => news.subscribe(DONE_CHANNEL).catch(() => {}));
  news.on("message", (_, id: string) => lookAt([away.get(id) ?? []].flat()));

  function follow(job: StoredJob, runId: number, signal: AbortSignal, order?: Order): Promise<Result> {
    return new Promise((resolve) => {
      const now = performance.now();
      const run: Remote = {
        ...{ id: idOf(runId), worker: queueNameOf(job.worker ?? ""), job, order },
        ...{ since: now, attendedAt: now, stopRequested: false, sent: !order, inherited: !order },
        end(result) {
          away.delete(run.id);
          due.delete(run);
          resolve(result);
        },
      };
      const stop = () => {
        // A shutdown is no request to stop: the last look still hands the run over, and the next start collects it.
        if (signal.reason === ("shutdown" satisfies StopReason)) {
          return resolve(failure("interrupted", stopped("shutdown")));
        }
        run.stopRequested = true;
        lookAt([run]);
      };
      away.set(run.id, run);
      lookAt([run]);
      signal.addEventListener("abort", stop);
      if (signal.aborted) stop();
    });
  }

  /** One look is under way at a time. What falls due meanwhile shares the next. */
  function lookAt(runs: Iterable<Remote>): void {
    for (const run of runs) if (away.has(run.id)) due.add(run);
    if (due.size + recorded.size > 0) looking ??= keepLooking();
  }

  async function keepLooking(): Promise<void> {
    await new Promise(setImmediate);
    try {
      while (due.size + recorded.size > 0) await look();
    } catch (error) {
      due.clear();
      noteOutage(mask(causeOf(error)));
    }
    looking = undefined;
  }

  async function look(): Promise<void> {
    const runs = [...due];
    due.clear();
    await Promise.all([...recorded].map(removeTraces));
    if (runs.length === 0) return;
    await board.showPresence(bot);
    await Promise.all(runs.map(send));
    const tickets = await board.read(runs.map(({ id }) => id));
    const attendants = runs.map((run, index) => attendantOf(run, tickets[index]));
    const present = await board.present(attendants);
    await Promise.all(runs.map((run, index) => advance(run, tickets[index], present.has(attendants[index] ?? ""))));
  }

  async function removeTraces([id, worker]: [string, string]): Promise<void> {
    await board.forget(id);
    await orders.remove(worker, id);
    recorded.delete(id);
  }

  /** It may be repeated: the queue knows the id, and a ticket is never written again once a worker could have it. */
  async function send(run: Remote): Promise<void> {
    const { id, order } = run;
    if (!order) return;
    if (!run.sent) await board.write(id, { state: "offered", detail: bot });
    if (run.stopRequested) return;
    run.sent = true;
    await orders.add(run.worker, id, order);
    run.order = undefined;
  }

  async function advance(run: Remote, ticket: Ticket | undefined, attended: boolean): Promise<void> {
    if (ticket?.state === "done") return run.end(readResult(ticket.detail));
    if (run.inherited && ticket?.state === "offered") run.neverQueued = !(await orders.holds(run.worker, run.id));
    run.inherited = false;
    const now = performance.now();
    run.unseenSince = undefined;
    if (ticket && ticket.state !== "offered") run.takenAt ??= now;
    if (attended) run.attendedAt = now;
    const verdict = judge(run, ticket, bot, now);
    if (verdict && "end" in verdict) return run.end(verdict.end);
    if (!verdict || !ticket) return;
    await board.swap(run.id, ticket, verdict.swapTo);
    lookAt([run]);
  }

  function noteOutage(cause: string): void {
    const now = performance.now();
    for (const run of away.values()) {
      run.attendedAt = now;
      run.unseenSince ??= now;
      const result = judgeOutage(run, cause, now);
      if (result) run.end(result);
    }
  }

  return {
    run: (job, runId, input, signal) =>
      follow(job, runId, signal, { protocol: PROTOCOL, card: { ...toStoredJob(job), to: [] }, input }),
    collect: (job, runId, signal) => follow(job, runId, signal),
    async forget(job, runId) {
      recorded.set(idOf(runId), queueNameOf(job.worker ?? ""));
      lookAt([]);
    },
    async close() {
      clearInterval(timer);
      news.disconnect();
      const impatience = setTimeout(() => redis.disconnect(), LAST_LOOK_MS);
      await looking;
      clearTimeout(impatience);
      redis.disconnect();
    },
  };
}

/** Who has to be present for a run to get on: the process that took it, or else any worker of its name. */
function attendantOf({ worker, takenAt }: Remote, ticket: Ticket | undefined): string {
  if (ticket?.state === "offered" && takenAt === undefined) return worker;
  return ticket?.state === "taken" || ticket?.state === "stopping" ? ticket.detail : "";
}
