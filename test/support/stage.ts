import { onTestFinished } from "vitest";
import { createHome } from "./bot-process.ts";
import { DISCORD_CHANNEL, DISCORD_USER, startFakeDiscord } from "./fake-discord.ts";
import { startFakeNtfy } from "./fake-ntfy.ts";
import { startFakeTelegram, TELEGRAM_USER } from "./fake-telegram.ts";

export const CHANNELS = `channels:
  me: telegram:${TELEGRAM_USER}
  ops: discord:${DISCORD_CHANNEL}
  phone: ntfy:secret-topic-1234
`;

/** A home whose bot has owners on all the fakes. `jobs` follows `CHANNELS` unless it names channels itself. */
export async function createStage(jobs: string, env: Record<string, string> = {}) {
  const [telegram, discord, ntfy] = await Promise.all([startFakeTelegram(), startFakeDiscord(), startFakeNtfy()]);
  const owners = { TELEGRAM_OWNERS: TELEGRAM_USER, DISCORD_OWNERS: DISCORD_USER };
  const file = jobs.includes("channels:") ? jobs : CHANNELS + jobs;
  const home = createHome(file, { ...telegram.env, ...discord.env, ...ntfy.env, ...owners, ...env });
  onTestFinished(async () => {
    await home.close();
    await Promise.all([telegram.close(), discord.close(), ntfy.close()]);
  });
  return { home, telegram, discord, ntfy };
}
