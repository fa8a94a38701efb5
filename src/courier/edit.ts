import type { Adapter, Attempt } from "../core/adapter.ts";
import { type Core, persist } from "../engine/core.ts";
import { EDIT_GAP_MS } from "../engine/incidents.ts";
import { alertPage } from "./compose.ts";
import { blockLane } from "./lane-health.ts";
import type { Work } from "./next-work.ts";
import { attemptOf, REPEAT_NOTE, targetOf } from "./send.ts";

const WORTH_ANOTHER_TRY: Attempt["kind"][] = ["throttled", "unavailable", "uncertain"];

/** Brings an alert up to date in place. Where that cannot be done nothing is sent, as it would buzz again. */
export async function editAlert(core: Core, adapter: Adapter, { delivery, channel }: Work, closed: AbortSignal) {
  const { deliveries } = core.ledger;
  const now = core.clock.now();
  // Later than any change during the call would set it, so that such a change is not taken for shown.
  const retryAt = now + EDIT_GAP_MS + 1;
  core.ledger.write(() => deliveries.beginEdit(delivery.id, now, retryAt));

  const attempt = await attemptOf(core, async () => {
    const page = alertPage(core, adapter, [delivery, ...deliveries.carriedBy(delivery.id)]);
    const [part] = adapter.render(page);
    if (!adapter.edit || !part || !delivery.messageId) return { kind: "rejected", reason: "It cannot be edited." };
    const note = delivery.uncertainTries > 0 ? REPEAT_NOTE : undefined;
    return adapter.edit(targetOf(core, channel), delivery.messageId, { part, note, buttons: page.buttons });
  });
  const record = () => {
    if (attempt.kind === "throttled") blockLane(core, channel, attempt);
    if (!WORTH_ANOTHER_TRY.includes(attempt.kind)) deliveries.editDone(delivery.id, retryAt);
  };
  await persist(core, record, closed);
}
