import type { Part } from "../core/adapter.ts";
import type { Delivery } from "../core/delivery.ts";
import type { Button, Page } from "../core/page.ts";
import { DELIVERY_COLUMNS, type Row, toDelivery, toRow } from "./rows.ts";
import type { Sql } from "./sql.ts";

export type NewDelivery = Pick<Delivery, "kind" | "channel" | "address" | "createdAt"> &
  Partial<Pick<Delivery, "runId" | "jobId" | "incidentId" | "holdable" | "urgent">> & { page?: Page };

/** A delivery as it goes out. It is fixed from the first try that may have arrived. */
export interface Message {
  nonce: string;
  parts: Part[];
  buttons?: Button[][];
  mentions?: string[];
  /** What it says may have arrived in a digest or group since broken up, so every part is marked. */
  mayRepeat?: boolean;
}

/** Which unsettled deliveries an owner means. Nothing set means all of them. */
export interface DeliveryFilter {
  id?: number;
  runId?: number;
  jobId?: string;
  address?: string;
}

const WITH_CARRIED = "id IN (SELECT @id UNION ALL SELECT id FROM deliveries WHERE carrierId = @id)";

/** The transitions of a delivery. */
export function deliveryTable(sql: Sql) {
  const select = (where: string, ...parameters: unknown[]) =>
    sql.all<Row<Delivery>>(`SELECT ${DELIVERY_COLUMNS} FROM deliveries WHERE ${where}`, ...parameters).map(toDelivery);
  const update = (change: string, ...parameters: unknown[]) =>
    sql.run(`UPDATE deliveries SET ${change}`, ...parameters);

  function stored<Value>(column: "page" | "message", id: number): Value | null {
    const row = sql.get<{ json: string | null }>(`SELECT ${column} AS json FROM deliveries WHERE id = ?`, id);
    return JSON.parse(row?.json ?? "null");
  }

  const carriedBy = (id: number) => select("carrierId = ? ORDER BY id", id);

  /** Forgets a message of which nothing can have arrived, so that the next try says what is true then. */
  function unfix(id: number): void {
    if (update("message = NULL WHERE id = ? AND uncertainTries = 0 AND nextPart = 0", id) === 0) return;
    update("carrierId = NULL WHERE carrierId = ? AND settledAt IS NULL", id);
  }

  /** Undoes a digest or group. Its deliveries start again: `alone` or in a new one, and marked if `mayHaveArrived`. */
  function breakUp(id: number, how: { alone: boolean; mayHaveArrived: boolean }): void {
    update(
      `uncertainTries = max(min(uncertainTries, 1), @mayHaveArrived), alone = @alone, state = 'waiting', carrierId = NULL, message = NULL,
       nextPart = 0, nextTryAt = 0, messageId = NULL WHERE settledAt IS NULL AND ${WITH_CARRIED}`,
      toRow({ id, ...how }),
    );
  }

  return {
    get: (id: number): Delivery | undefined => select("id = ?", id)[0],
    carriedBy,
    byMessage: (address: string, messageId: string): Delivery | undefined =>
      select("address = ? AND messageId = ?", address, messageId)[0],
    unsettled: ({ id, runId, jobId, address }: DeliveryFilter) =>
      select(
        `settledAt IS NULL AND (@id IS NULL OR id = @id) AND (@runId IS NULL OR runId = @runId)
           AND (@jobId IS NULL OR jobId = @jobId) AND (@address IS NULL OR address = @address) ORDER BY id`,
        toRow({ id, runId, jobId, address }),
      ),

    page: (id: number) => stored<Page>("page", id),
    message: (id: number) => stored<Message>("message", id),

    create(delivery: NewDelivery): void {
      sql.run(
        `INSERT INTO deliveries (kind, runId, jobId, incidentId, channel, address, holdable, urgent, createdAt, page)
         VALUES (@kind, @runId, @jobId, @incidentId, @channel, @address, @holdable, @urgent, @createdAt, @page)`,
        toRow({ runId: null, jobId: null, incidentId: null, holdable: false, urgent: false, page: null, ...delivery }),
      );
    },

    fix: (id: number, message: Message) => void update("message = ? WHERE id = ?", JSON.stringify(message), id),

    carry(id: number, others: Delivery[]): void {
      for (const other of others) update("carrierId = ? WHERE id = ?", id, other.id);
    },

    begin: (id: number) =>
      update("state = 'sending', attempts = attempts + 1 WHERE id = ? AND state = 'waiting'", id) > 0,
    countTry: (id: number) => void update("attempts = attempts + 1 WHERE id = ?", id),

    /** Once a message has begun to arrive, no hold keeps the rest back. */
    partAccepted(id: number, messageId: string): void {
      update(
        `state = 'waiting', nextPart = nextPart + 1, uncertainTries = 0, reason = NULL, nextTryAt = 0, holdable = 0,
         attempts = attempts - 1, messageId = coalesce(messageId, ?) WHERE id = ? AND state = 'sending'`,
        messageId,
        id,
      );
    },

    delivered(id: number, messageId: string, now: number): void {
      update(
        `state = 'delivered', settledAt = @now, reason = NULL, message = NULL, attempts = max(attempts, 1),
         messageId = CASE id WHEN @id THEN coalesce(messageId, @messageId) END WHERE ${WITH_CARRIED}`,
        { id, messageId, now },
      );
    },

    notSent(id: number): void {
      update("state = 'waiting' WHERE id = ? AND state = 'sending'", id);
      unfix(id);
    },

    possiblySent(id: number, reason: string, nextTryAt: number): void {
      update(
        "state = 'waiting', uncertainTries = uncertainTries + 1, reason = ?, nextTryAt = ? WHERE id = ? AND state = 'sending'",
        reason,
        nextTryAt,
        id,
      );
    },

    /** Sets right what a dead process was sending. */
    recover: (reason: string) =>
      void update(
        "state = 'waiting', uncertainTries = uncertainTries + 1, reason = ? WHERE settledAt IS NULL AND state = 'sending'",
        reason,
      ),

    /** Sends again at once, with the message as it is now stored. */
    again: (id: number) => void update("state = 'waiting' WHERE id = ? AND state = 'sending'", id),

    /** Sets a message aside. Of a digest or group, each delivery first gets its own chance. */
    rejected(id: number, reason: string, mayHaveArrived: boolean): void {
      if (carriedBy(id).length > 0) breakUp(id, { alone: true, mayHaveArrived });
      else update("state = 'rejected', reason = ? WHERE id = ? AND settledAt IS NULL", reason, id);
      unfix(id);
    },

    retry: (id: number) =>
      void update("state = 'waiting', nextTryAt = 0 WHERE id = ? AND state IN ('waiting', 'rejected')", id),

    dismiss(id: number, reason: string, now: number): void {
      const [carrier] = select("id = (SELECT coalesce(carrierId, id) FROM deliveries WHERE id = ?)", id);
      // It leaves its digest or group, unless that is on its way and can arrive without it.
      if (carrier && (carrier.id === id ? carriedBy(id).length > 0 : carrier.state !== "sending")) {
        const mayHaveArrived = carrier.uncertainTries + carrier.nextPart > 0 || carrier.state === "sending";
        breakUp(carrier.id, { alone: false, mayHaveArrived });
      }
      update(
        "state = 'dismissed', reason = ?, settledAt = ?, carrierId = NULL, message = NULL WHERE id = ? AND settledAt IS NULL",
        reason,
        now,
        id,
      );
    },

    /** Asks for the incident's alerts made since `since` to be edited, `gapMs` after their last edit at the soonest. */
    markStale(incidentId: number, since: number, gapMs: number): void {
      update(
        `editDueAt = min(coalesce(editedAt + @gapMs, 0), coalesce(editDueAt, editedAt + @gapMs, 0))
         WHERE id IN (SELECT coalesce(carrierId, id) FROM deliveries
           WHERE incidentId = @incidentId AND kind = 'alert' AND createdAt >= @since)
         AND (state != 'waiting' OR message IS NOT NULL)`,
        { incidentId, since, gapMs },
      );
    },

    /** The edit is due again at `retryAt`, unless `editDone` follows before another change. */
    beginEdit: (id: number, now: number, retryAt: number) =>
      void update("editedAt = ?, editDueAt = ? WHERE id = ?", now, retryAt, id),
    editDone: (id: number, retryAt: number) =>
      void update("editDueAt = NULL WHERE id = ? AND editDueAt = ?", id, retryAt),
  };
}
