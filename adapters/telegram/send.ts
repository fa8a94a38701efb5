import type { Attempt, Outgoing } from "../../src/core/adapter.ts";
import type { Client } from "./client.ts";
import { grammy } from "./client.ts";
import { failureOf } from "./failure.ts";
import { compose } from "./render.ts";

const GENERAL_TOPIC = "1";
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

export function parseTarget(target: string): { chat: string; topic?: number } {
  const [chat = "", topic] = target.split("/");
  // Telegram refuses the id of a forum's General topic, which is addressed by leaving it out.
  return topic && topic !== GENERAL_TOPIC ? { chat, topic: Number(topic) } : { chat };
}

function keyboardOf({ buttons }: Outgoing) {
  if (!buttons?.length) return undefined;
  return {
    inline_keyboard: buttons.map((row) => row.map(({ label, command }) => ({ text: label, callback_data: command }))),
  };
}

function post({ api, uploads }: Client, target: string, message: Outgoing) {
  const { chat, topic } = parseTarget(target);
  const { text, entities } = compose(message);
  const { file } = message.part;
  const options = {
    message_thread_id: topic,
    reply_markup: keyboardOf(message),
    disable_notification: message.priority === "quiet" || undefined,
  };
  if (!file) return api.sendMessage(chat, text, { ...options, ...NO_PREVIEW, entities });
  // grammY writes the name into a header as it is.
  const document = new grammy.InputFile(Buffer.from(file.text), file.name.replace(/[^\p{L}\p{N}.-]+/gu, "_"));
  return uploads.sendDocument(chat, document, { ...options, caption: text, caption_entities: entities });
}

export async function send(client: Client, target: string, message: Outgoing): Promise<Attempt> {
  try {
    return { kind: "accepted", messageId: `${(await post(client, target, message)).message_id}` };
  } catch (error) {
    return failureOf(error);
  }
}

export async function edit({ api }: Client, target: string, messageId: string, message: Outgoing): Promise<Attempt> {
  try {
    const { text, entities } = compose(message);
    const options = { ...NO_PREVIEW, entities, reply_markup: keyboardOf(message) };
    await api.editMessageText(parseTarget(target).chat, Number(messageId), text, options);
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind !== "rejected" || !failure.reason.startsWith("message is not modified")) return failure;
  }
  return { kind: "accepted", messageId };
}
