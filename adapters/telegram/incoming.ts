import type { CallbackQuery, MaybeInaccessibleMessage, Message, Update, User, UserFromGetMe } from "grammy/types";
import type { Incoming, Origin } from "../../src/core/adapter.ts";
import type { Client } from "./client.ts";
import { edit, parseTarget, send } from "./send.ts";

/** Neither a spinner nor a typing hint is worth a retry or a log line. */
const ignore = () => undefined;

function originOf(message: MaybeInaccessibleMessage, user: User): Origin {
  const { chat } = message;
  // Replies in an ordinary supergroup have a thread id too, which is not a place to send to.
  const topic = "is_topic_message" in message && message.is_topic_message ? `/${message.message_thread_id}` : "";
  return {
    platform: "telegram",
    target: `${chat.id}${topic}`,
    userId: `${user.id}`,
    userName: user.first_name,
    shared: chat.type !== "private",
  };
}

/** The text without our name, or nothing when it is not meant for us. */
function textForUs(message: Message, botName: string, repliesToUs: boolean): string | undefined {
  const { text = "" } = message;
  const [command, name, addressee = botName] = /^(\/\w+)(?:@(\w+))?/.exec(text) ?? [];
  if (command) {
    // A forwarded command is somebody else's words.
    const ours = addressee.toLowerCase() === botName.toLowerCase() && !message.forward_origin;
    return ours ? name + text.slice(command.length) : undefined;
  }
  const rest = text.replace(new RegExp(`(?<!\\w)@${botName}\\b[,:]? ?`, "i"), "");
  return message.chat.type === "private" || repliesToUs || rest !== text ? rest.trim() : undefined;
}

function fromMessage(client: Client, id: string, message: Message, bot: UserFromGetMe): Incoming | undefined {
  const replied = message.reply_to_message;
  // Each message in a topic counts as a reply to the one that opened it.
  const replyTo = replied?.from?.id === bot.id && !replied.forum_topic_created ? `${replied.message_id}` : undefined;
  const text = textForUs(message, bot.username, replyTo !== undefined);
  if (!text || !message.from) return undefined;
  const origin = originOf(message, message.from);
  const { chat, topic } = parseTarget(origin.target);
  return {
    ...origin,
    id,
    sentAt: message.date * 1000,
    text,
    replyTo,
    respond: (answer) => send(client, origin.target, answer),
    typing: () => void client.api.sendChatAction(chat, "typing", { message_thread_id: topic }).catch(ignore),
  };
}

function fromPress(client: Client, id: string, { message, data, from }: CallbackQuery): Incoming | undefined {
  if (!message || !data) return undefined;
  const origin = originOf(message, from);
  const pressedOn = `${message.message_id}`;
  return {
    ...origin,
    id,
    // A press has no date, but Telegram keeps one for only 150 s.
    sentAt: Date.now(),
    text: `/${data}`,
    pressedOn,
    async respond(answer, { replace } = {}) {
      const edited = replace && !answer.part.file ? await edit(client, origin.target, pressedOn, answer) : undefined;
      // A message that is gone, or is a file, cannot be rewritten, and the answer is still owed.
      return edited && (edited.kind !== "rejected" || edited.markup) ? edited : send(client, origin.target, answer);
    },
  };
}

/** What an update asks of us, if anything. A press has its spinner stopped, whoever made it. */
export function acceptUpdate(client: Client, update: Update, bot: UserFromGetMe): Incoming | undefined {
  const { update_id: id, message, callback_query: press } = update;
  if (!press) return message && fromMessage(client, `${id}`, message, bot);
  client.api.answerCallbackQuery(press.id).catch(ignore);
  return fromPress(client, `${id}`, press);
}
