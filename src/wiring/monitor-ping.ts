import type { Log } from "../core/log.ts";
import { httpModuleFor, networkFailure } from "../net/network.ts";
import { MINUTE_MS, SECOND_MS } from "../time/units.ts";

const FIRST_PING_MS = 2 * SECOND_MS;
const TIMEOUT_MS = 10 * SECOND_MS;

interface PingOptions {
  url: string;
  /** Why the scheduler is not healthy, if it is not. */
  problem(): string | undefined;
  log: Log;
}

/** Tells an outside monitor each minute that the scheduler is healthy. Returns a function that stops. */
export function startPinging({ url, problem, log }: PingOptions): () => void {
  const stopping = new AbortController();
  let timer = setTimeout(beat, FIRST_PING_MS);
  let told: string | undefined;

  async function beat(): Promise<void> {
    timer = setTimeout(beat, MINUTE_MS);
    if (problem()) return;
    // The URL is a secret, and only our own phrases are sure not to quote it.
    const failure = await ping(url, stopping.signal).catch((error) => networkFailure(error).reason);
    if (failure === told || stopping.signal.aborted) return;
    if (failure) log("warn", `WHILEAWAY_PING_URL could not be fetched: ${failure}.`);
    else log("info", "WHILEAWAY_PING_URL answers again.");
    told = failure;
  }

  return () => {
    clearTimeout(timer);
    stopping.abort();
  };
}

/** Says what was wrong with the answer, if anything. It avoids `fetch`, whose first use costs megabytes. */
function ping(url: string, signal: AbortSignal): Promise<string | undefined> {
  const { get } = httpModuleFor(url);
  return new Promise((resolve, reject) => {
    const request = get(url, { agent: false, signal, timeout: TIMEOUT_MS }, (response) => {
      const { statusCode = 0 } = response;
      response.destroy();
      resolve(statusCode < 300 ? undefined : `it answered ${statusCode}`);
    });
    request.on("timeout", () => request.destroy(new Error("timed out"))).on("error", reject);
  });
}
