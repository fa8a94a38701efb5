import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Order } from "./messages.ts";
import { PREFIX } from "./redis.ts";

/** The BullMQ queue of each worker's name, all on one connection. A queue keeps nothing that is over. */
export function createOrders(connection: Redis) {
  const queues = new Map<string, Queue<Order>>();
  const options = { connection, prefix: PREFIX, streams: { events: { maxLen: 10 } } };

  function queueOf(worker: string): Queue<Order> {
    // A check that met an outage would fail the queue for good.
    const unchecked = { ...options, skipVersionCheck: true, skipWaitingForReady: true };
    const queue = queues.get(worker) ?? new Queue<Order>(worker, unchecked).on("error", () => {});
    queues.set(worker, queue);
    return queue;
  }

  return {
    /** Does nothing when the queue already holds this id. */
    add: (worker: string, id: string, order: Order) =>
      queueOf(worker).add(order.card.id, order, { jobId: id, removeOnComplete: true, removeOnFail: true }),
    holds: async (worker: string, id: string) => (await queueOf(worker).getJob(id)) !== undefined,
    remove: (worker: string, id: string) => queueOf(worker).remove(id),
  };
}
