import type { Delivery } from "../core/delivery.ts";
import { DELIVERY_COLUMNS, type Row, toDelivery, toRow } from "./rows.ts";
import type { Sql } from "./sql.ts";

const QUEUED = "state = 'waiting' AND carrierId IS NULL";
const STALE = "editDueAt IS NOT NULL AND state = 'delivered'";

/** A recovery must not overtake its alert, even one that has stepped aside. */
const AFTER_ITS_ALERT = `(kind != 'recovery' OR NOT EXISTS (
  SELECT 1 FROM deliveries AS alert INDEXED BY deliveries_of_incident WHERE alert.incidentId = deliveries.incidentId
    AND alert.address = deliveries.address AND alert.kind = 'alert' AND alert.state IN ('waiting', 'sending')))`;

/** One address's queue. Without `named` (its channel was removed), only what was made for the bare address. */
export interface LaneKey {
  address: string;
  named: boolean;
}

/** Hops along an index, so that the cost follows the number of lanes and not the backlog. */
const addressesWhere = (condition: string) => `
  WITH RECURSIVE lane (address) AS (
    SELECT min(address) FROM deliveries WHERE ${condition}
    UNION ALL SELECT (SELECT min(address) FROM deliveries WHERE ${condition} AND address > lane.address)
    FROM lane WHERE address IS NOT NULL)
  SELECT address FROM lane WHERE address IS NOT NULL`;

const ADDRESSES = `SELECT * FROM (${addressesWhere(QUEUED)}) UNION SELECT * FROM (${addressesWhere(STALE)})`;

const inLane = ({ named }: LaneKey) =>
  named
    ? `deliveries INDEXED BY deliveries_queue WHERE ${QUEUED} AND address = @address`
    : `deliveries INDEXED BY deliveries_unnamed WHERE ${QUEUED} AND channel = address AND address = @address`;

/** What the courier asks of the deliveries. */
export function queueOf(sql: Sql) {
  return {
    addresses: () => sql.all<{ address: string }>(ADDRESSES).map(({ address }) => address),

    /** The oldest that is not backing off. */
    first(lane: LaneKey, holdable: boolean, now: number): Delivery | undefined {
      const row = sql.get<Row<Delivery>>(
        `SELECT ${DELIVERY_COLUMNS} FROM ${inLane(lane)}
           AND holdable = @holdable AND nextTryAt <= @now AND ${AFTER_ITS_ALERT} ORDER BY id LIMIT 1`,
        { address: lane.address, holdable: Number(holdable), now },
      );
      return row && toDelivery(row);
    },

    /** Asked only when `first` found nothing, so the rows are few. */
    nextTryAt: (lane: LaneKey, holdable: boolean, now: number) =>
      sql.get<{ at: number | null }>(
        `SELECT min(nextTryAt) AS at FROM ${inLane(lane)} AND holdable = @holdable AND nextTryAt > @now`,
        { address: lane.address, holdable: Number(holdable), now },
      )?.at ?? undefined,

    /** Deliveries like `first`, itself included, that have no message yet and could share one. */
    alike(lane: LaneKey, first: Delivery, madeBy: number, limit: number): (Delivery & { bytes: number })[] {
      const rows = sql.all<Row<Delivery> & { bytes: number }>(
        `SELECT *, coalesce((SELECT octet_length(text) FROM runs WHERE runs.id = runId), 0) AS bytes
         FROM (SELECT ${DELIVERY_COLUMNS} FROM ${inLane(lane)} AND holdable = @holdable AND id >= @id
           AND kind = @kind AND message IS NULL AND uncertainTries = @uncertainTries AND NOT alone AND ${AFTER_ITS_ALERT}
           ORDER BY id LIMIT @limit)
         WHERE createdAt <= @madeBy`,
        toRow({ ...first, madeBy, limit }),
      );
      return rows.map((row) => ({ ...toDelivery(row), bytes: row.bytes }));
    },

    firstStale: ({ address, named }: LaneKey) =>
      sql.get<{ id: number; editDueAt: number }>(
        `SELECT id, editDueAt FROM deliveries WHERE ${STALE} AND address = ? AND (? OR channel = address)
         ORDER BY editDueAt LIMIT 1`,
        address,
        Number(named),
      ),

    /** Whether an alert of the incident is still on its way, which makes a reminder pointless. */
    hasAlert: (incidentId: number, address: string) =>
      sql.get(
        `SELECT 1 FROM deliveries INDEXED BY deliveries_of_incident
         WHERE incidentId = ? AND address = ? AND state IN ('waiting', 'sending')`,
        incidentId,
        address,
      ) !== undefined,

    /** Whether a later alert for the same job has already reached the chat. */
    overtaken: ({ id, jobId, address, createdAt }: Delivery) =>
      sql.get(
        `SELECT 1 FROM incidents JOIN deliveries INDEXED BY deliveries_of_incident ON incidentId = incidents.id
         WHERE incidents.jobId = ? AND openedAt >= ? AND deliveries.id > ? AND address = ? AND state = 'delivered'`,
        jobId,
        createdAt,
        id,
        address,
      ) !== undefined,

    backlogBytes: () =>
      sql.get<{ bytes: number }>(
        `SELECT total(octet_length(text)) AS bytes FROM runs
         WHERE id IN (SELECT runId FROM deliveries WHERE settledAt IS NULL)`,
      )?.bytes ?? 0,
  };
}
