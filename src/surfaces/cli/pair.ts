import { commandPlatforms } from "../../config/environment.ts";
import { UserError } from "../../core/errors.ts";
import { formatDuration } from "../../time/duration.ts";
import { logToStderr } from "../../wiring/log.ts";
import { createPlatforms } from "../../wiring/platforms.ts";
import { issuePairingCode, linkStep, sendCodeStep } from "../chat/pairing.ts";
import { openHome, runningBot, withCore } from "./open.ts";

export async function pair(home: string): Promise<void> {
  const config = openHome(home);
  const chats = commandPlatforms(config.environment);
  if (chats.length === 0) {
    throw new UserError(
      "There is no bot to pair with. Put DISCORD_BOT_TOKEN, or TELEGRAM_BOT_TOKEN without TELEGRAM_SEND_ONLY, in .env.",
    );
  }
  const { code, expiresAt } = await withCore(config, issuePairingCode);
  console.log(`Pairing code: ${code}`);
  console.log(`Whoever sends it becomes an owner. It works once, within ${formatDuration(expiresAt - Date.now())}.`);
  if (!runningBot(home)) console.log('The bot is not running. "whileaway start" has to be, before you send it.');

  // The code comes first and each link when it is known, since a platform that is down is slow to say so.
  const { adapterOf } = createPlatforms(config.environment, logToStderr);
  const tell = async (platform: string) => {
    const link = await (await adapterOf(platform)).invite?.(code);
    console.log(`\n${sendCodeStep(platform, code)}\n  ${link ? linkStep(platform, link) : NO_LINK}`);
  };
  await Promise.all(chats.map(tell));
}

const NO_LINK = '(No link, as the platform did not give one. "whileaway doctor" says why.)';
