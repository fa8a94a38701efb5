import type { BotEnvironment } from "../config/environment.ts";
import type { Adapter } from "../core/adapter.ts";
import type { Log } from "../core/log.ts";

export type Platforms = ReturnType<typeof createPlatforms>;

/** Loads each platform's adapter, and with it its library, when it is first asked for. */
export function createPlatforms(environment: BotEnvironment, log: Log, own: Record<string, Adapter> = {}) {
  const { telegram, discord, ntfy } = environment;
  const loaded = new Map<string, Promise<Adapter>>();

  async function load(platform: string): Promise<Adapter> {
    if (own[platform]) return own[platform];
    if (platform === "terminal") return (await import("../../adapters/terminal/adapter.ts")).createTerminalAdapter();
    if (platform === "ntfy") return (await import("../../adapters/ntfy/adapter.ts")).createNtfyAdapter(ntfy);
    if (platform === "discord") {
      return (await import("../../adapters/discord/adapter.ts")).createDiscordAdapter({ ...discord, log });
    }
    if (platform === "telegram" && telegram) {
      return (await import("../../adapters/telegram/adapter.ts")).createTelegramAdapter({ ...telegram, log });
    }
    return absent(
      platform === "telegram" ? "TELEGRAM_BOT_TOKEN is not set." : `This program has no ${platform} channel.`,
    );
  }

  return {
    adapterOf(platform: string): Promise<Adapter> {
      const adapter = loaded.get(platform) ?? load(platform);
      loaded.set(platform, adapter);
      return adapter;
    },

    async close(): Promise<void> {
      await Promise.allSettled([...loaded.values()].map(async (adapter) => (await adapter).close?.()));
    },
  };
}

/** Parks what is sent to it, with the reason. */
function absent(reason: string): Adapter {
  return {
    render: ({ title }) => [{ text: title }],
    send: async () => ({ kind: "misconfigured", reason }),
    diagnose: async (channels) => channels.map(({ name }) => ({ ok: false, subject: name, detail: reason })),
  };
}
