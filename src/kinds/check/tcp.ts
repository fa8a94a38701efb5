import { connect } from "../../net/connect.ts";
import { hostOf } from "../../net/settings.ts";
import { untilAborted } from "../../web/abort.ts";
import { Unanswered } from "../../web/guard.ts";
import type { CheckTask } from "./declaration.ts";
import { lookUp } from "./lookup.ts";
import type { Observation } from "./observation.ts";
import { parseTcp } from "./options.ts";

export async function observeTcp({ url = "" }: CheckTask, signal: AbortSignal): Promise<Observation> {
  const target = parseTcp(url);
  try {
    const addresses = await untilAborted(lookUp(hostOf(target)), signal);
    const startedAt = performance.now();
    // The proxy settings are for the web. A database's own clients connect directly, and so does its check.
    const socket = await connect({}, target, { addresses, signal });
    socket.destroy();
    return { passed: true, found: "Connected", tookMs: performance.now() - startedAt };
  } catch (error) {
    throw new Unanswered(error as Error);
  }
}
