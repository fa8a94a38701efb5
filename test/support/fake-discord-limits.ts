import { refuse } from "./fake-discord-messages.ts";
import { type FakeRequest, type Reply, rateWindow } from "./fake-server.ts";

const BUCKET_SIZE = 5;
const BUCKET_MS = 5000;

const withHeaders = (reply: Reply, headers: Reply["headers"]) => ({
  ...reply,
  headers: { ...reply.headers, ...headers },
});

/** Fifty requests a second in all, and for each channel a bucket of sends that is announced in headers. */
export function createRateLimits() {
  const overall = rateWindow(50, 1000);
  const buckets = new Map<string, { used: number; resetAt: number }>();

  return ({ sends, target = "", at }: FakeRequest, act: () => Reply): Reply => {
    const waitMs = overall("");
    if (waitMs) {
      const global = { "x-ratelimit-global": "true", "x-ratelimit-scope": "global" };
      return withHeaders(refuse({ status: 429, retryAfter: waitMs / 1000 }), global);
    }
    if (!sends) return act();
    const current = buckets.get(target);
    const bucket = current && current.resetAt > at ? current : { used: 0, resetAt: at + BUCKET_MS };
    buckets.set(target, bucket);
    const retryAfter = (bucket.resetAt - at) / 1000;
    return withHeaders(++bucket.used > BUCKET_SIZE ? refuse({ status: 429, retryAfter }) : act(), {
      "x-ratelimit-limit": `${BUCKET_SIZE}`,
      "x-ratelimit-remaining": `${Math.max(0, BUCKET_SIZE - bucket.used)}`,
      "x-ratelimit-reset-after": `${retryAfter}`,
    });
  };
}
