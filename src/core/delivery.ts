import { type Catalog, type Channel, findChannel } from "./catalog.ts";

/** An `answer` tells whoever asked for a run how it ended. A `notice` is the bot's own, with a ready page. */
export type DeliveryKind = "result" | "reminder" | "question" | "alert" | "recovery" | "answer" | "notice";

/**
 * waiting ◄─► sending ─► delivered
 *    ▲           └─────► rejected ─► waiting again, on /retry
 *    └ anything undelivered ─► dismissed
 */
export type DeliveryState = "waiting" | "sending" | "rejected" | "delivered" | "dismissed";

/** One message for one address. */
export interface Delivery {
  id: number;
  kind: DeliveryKind;
  runId: number | null;
  jobId: string | null;
  incidentId: number | null;
  /** The channel's name when it was made. */
  channel: string;
  address: string;
  state: DeliveryState;
  /** Holds, quiet hours and conversation keep it waiting. */
  holdable: boolean;
  urgent: boolean;
  createdAt: number;
  attempts: number;
  /** How many tries of the current part may have arrived. */
  uncertainTries: number;
  /** Why its own last try failed. A lane has its own reason. */
  reason: string | null;
  nextTryAt: number;
  /** The delivery whose digest or group carries this one. It shares that one's fate. */
  carrierId: number | null;
  nextPart: number;
  messageId: string | null;
}

/** After this many possibly-sent tries a message steps aside as `unconfirmed`. */
export const MAX_UNCERTAIN_TRIES = 5;

/** What stands in the way of an address. A lane that flows has no record. */
export interface Lane {
  address: string;
  /** `throttled` is no failure. `down` is probed; `parked` is tried every 15 minutes. */
  state: "throttled" | "down" | "parked";
  reason: string;
  /** When the trouble began. */
  since: number;
  failures: number;
  triedAt: number;
  nextTryAt: number;
  /** The owner has heard, on another channel, that it is parked. */
  told: boolean;
}

/** Nothing when the address was removed from the configuration, which parks the delivery. */
export function channelFor(
  catalog: Catalog,
  { channel, address }: Pick<Delivery, "channel" | "address">,
): Channel | undefined {
  const named = catalog.channels.find((known) => known.address === address);
  return named ?? (channel === address ? findChannel(catalog, address) : undefined);
}
