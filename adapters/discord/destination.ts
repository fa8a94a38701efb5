import type { RouteLike } from "discord.js";
import type { Call } from "./client.ts";

/** A channel, thread or webhook, as the API addresses it. */
export interface Destination {
  id: string;
  webhook: boolean;
  route: RouteLike;
  /** What each call to it needs. */
  call: Call;
}

const WEBHOOK_PATH = /^(?<prefix>.*?)(?:\/v\d+)?\/webhooks\/(?<id>\d+)\/(?<token>[\w.-]+)\/?$/;
const DISCORD_HOST = /(^|\.)discord(app)?\.com$/;

/** The destination, or why the target cannot be used. */
export function destinationOf(target: string, hasToken: boolean): Destination | string {
  if (/^\d+$/.test(target)) {
    return hasToken
      ? { id: target, webhook: false, route: `/channels/${target}`, call: {} }
      : "DISCORD_BOT_TOKEN is not set";
  }
  const url = URL.canParse(target) ? new URL(target) : undefined;
  const { prefix, id, token } = WEBHOOK_PATH.exec(url?.pathname ?? "")?.groups ?? {};
  if (!url || !id) return "the address is neither a channel id nor a webhook URL";
  const thread = url.searchParams.get("thread_id");
  // Without `wait`, Discord answers before it has saved the message, and gives no id.
  const query = new URLSearchParams({ wait: "true", ...(thread && { thread_id: thread }) });
  const root = DISCORD_HOST.test(url.hostname) ? undefined : `${url.origin}${prefix}`;
  return { id, webhook: true, route: `/webhooks/${id}/${token}`, call: { root, query, anonymous: true } };
}
