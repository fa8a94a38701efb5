import { channelNamed } from "../../core/catalog.ts";
import { hold, release } from "../../engine/actions.ts";
import { formatDuration, parseDuration } from "../../time/duration.ts";
import { openHome, withCore } from "./open.ts";

/** Says that a conversation with an outside assistant goes on for so long, or is `off`. */
export async function busy(home: string, typed: string, { channel }: { channel?: string }): Promise<void> {
  const config = openHome(home);
  const address = channel === undefined ? undefined : channelNamed(config.catalog.channels, channel).address;
  const where = channel === undefined ? "" : ` on ${channel}`;
  if (typed.toLowerCase() === "off") {
    await withCore(config, (core) => release(core, "busy", address));
    console.log(`Not busy${where}.`);
  } else {
    const durationMs = parseDuration(typed);
    await withCore(config, (core) => hold(core, "busy", durationMs, address));
    console.log(`Busy${where} for ${formatDuration(durationMs)}: results and heartbeats wait.`);
  }
}
