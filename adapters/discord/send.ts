import type { APIMessage } from "discord.js";
import type { Attempt, Outgoing } from "../../src/core/adapter.ts";
import type { Button } from "../../src/core/page.ts";
import { type Client, destinationOf, discord } from "./client.ts";
import { failureOf, hasCode } from "./failure.ts";
import { compose } from "./render.ts";

const { ButtonStyle, ComponentType, MessageFlags, RESTJSONErrorCodes } = discord;

function rowOf(buttons: Button[]) {
  const look = { type: ComponentType.Button, style: ButtonStyle.Secondary };
  const components = buttons.map(({ label, command }) => ({ ...look, label, custom_id: command }));
  return { type: ComponentType.ActionRow, components };
}

/** `components` is there even when empty, or an edit would leave the old buttons. */
export function payloadOf(message: Outgoing, flags = 0) {
  const { file } = message.part;
  const components = (message.buttons ?? []).map(rowOf);
  return {
    body: { ...compose(message), components, flags: flags | MessageFlags.SuppressEmbeds },
    files: file && [{ name: file.name, data: file.text, contentType: "text/plain; charset=utf-8" }],
  };
}

/** Posts a message, or rewrites the one with `messageId`. */
export async function write(client: Client, target: string, message: Outgoing, messageId?: string): Promise<Attempt> {
  const destination = destinationOf(target, Boolean(client.token));
  if (typeof destination === "string") return { kind: "misconfigured", reason: destination };
  const { route, webhook, call } = destination;
  const posting = messageId === undefined;
  const nonce = posting && !webhook && message.nonce ? { nonce: message.nonce, enforce_nonce: true } : undefined;
  try {
    const flags = posting && message.priority === "quiet" ? MessageFlags.SuppressNotifications : 0;
    // Buttons are left off a webhook's message, because no bot would receive a press.
    const { body, files } = payloadOf(webhook ? { ...message, buttons: [] } : message, flags);
    const request = { ...call, files, body: { ...body, ...nonce } };
    const { id } = await (posting
      ? client.call<APIMessage>("POST", webhook ? route : `${route}/messages`, request)
      : client.call<APIMessage>("PATCH", `${route}/messages/${messageId}`, request));
    return id ? { kind: "accepted", messageId: id } : { kind: "uncertain", reason: "the answer held no message id" };
  } catch (error) {
    // The nonce matched a message that arrived and has since been deleted.
    if (nonce && hasCode(error, RESTJSONErrorCodes.UnknownMessage)) return { kind: "accepted", messageId: "0" };
    // Attach Files is a permission of its own, and the channel's other messages must not wait for it.
    if (message.part.file && hasCode(error, RESTJSONErrorCodes.MissingPermissions)) {
      return { kind: "rejected", reason: "the bot may not attach files in this channel" };
    }
    return failureOf(error);
  }
}
