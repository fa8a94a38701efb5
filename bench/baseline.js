// The least that Node, grammy and croner can do: poll, run a command on schedule, and send it. Nothing is stored.
import { exec } from "node:child_process";
import { Cron } from "croner";
import { Bot } from "grammy";

const [pattern, command, chats] = process.argv.slice(2);
const bot = new Bot(process.env.TELEGRAM_BOT_TOKEN, { client: { apiRoot: process.env.TELEGRAM_API_ROOT } });
new Cron(pattern, () => {
  for (let chat = 1; chat <= Number(chats); chat++) exec(command, (_, output) => bot.api.sendMessage(chat, output));
});
bot.start();
