import type { APIApplicationCommandAutocompleteInteraction, APIInteraction } from "discord.js";
import type { CommandShape, Incoming, Listener, Origin } from "../../src/core/adapter.ts";
import { oneLine } from "../../src/text/text.ts";
import { callBack, createAnswers } from "./answer.ts";
import { type Client, discord } from "./client.ts";

const { ApplicationCommandOptionType, ApplicationCommandType, InteractionResponseType, InteractionType } = discord;

/** Discord drops an interaction that has had no response 3 s after it was made. */
const DEFER_AFTER_MS = 1800;
const MAX_LABEL_LENGTH = 100;

export function slashCommandOf({ name, summary, options }: CommandShape) {
  return {
    name,
    description: oneLine(summary, MAX_LABEL_LENGTH),
    options: options.map((option) => ({
      type: ApplicationCommandOptionType.String,
      name: option.name,
      description: oneLine(option.summary, MAX_LABEL_LENGTH),
      required: option.required,
      autocomplete: option.completes,
    })),
  };
}

function originOf({ member, user = member?.user, channel }: APIInteraction): Origin | undefined {
  if (!user || !channel) return undefined;
  const userName = user.global_name ?? user.username;
  return { platform: "discord", target: channel.id, userId: user.id, userName, shared: false };
}

function requestOf(
  interaction: APIInteraction,
  commands: CommandShape[],
): Pick<Incoming, "text" | "pressedOn"> | undefined {
  const { type, data } = interaction;
  if (type === InteractionType.MessageComponent)
    return { text: `/${data.custom_id}`, pressedOn: interaction.message.id };
  if (type !== InteractionType.ApplicationCommand || data.type !== ApplicationCommandType.ChatInput) return undefined;
  // Options arrive in the order in which they were filled in.
  const given = new Map(data.options?.map((option) => [option.name, "value" in option ? option.value : ""]));
  const declared = commands.find(({ name }) => name === data.name)?.options ?? [];
  return { text: [`/${data.name}`, ...declared.flatMap(({ name }) => given.get(name) ?? [])].join(" ") };
}

function choicesFor({ data }: APIApplicationCommandAutocompleteInteraction, origin: Origin, listener: Listener) {
  const [typed = ""] = data.options.flatMap((option) =>
    "focused" in option && option.focused ? `${option.value}` : [],
  );
  const values = listener.complete(origin, data.name, typed).filter((value) => value.length <= MAX_LABEL_LENGTH);
  return values.map((value) => ({ name: value, value }));
}

export async function handleInteraction(
  client: Client,
  listener: Listener,
  interaction: APIInteraction,
): Promise<void> {
  const origin = originOf(interaction);
  if (origin && interaction.type === InteractionType.ApplicationCommandAutocomplete) {
    const body = { choices: choicesFor(interaction, origin, listener) };
    // The next keystroke asks again.
    await callBack(client, interaction, InteractionResponseType.ApplicationCommandAutocompleteResult, { body }).catch(
      () => undefined,
    );
  }
  const request = requestOf(interaction, listener.commands);
  if (!origin || !request) return;

  const { respond, defer, withdraw } = createAnswers(client, interaction);
  const { id } = interaction;
  let promised = false;
  const typing = () => {
    promised = true;
    defer();
  };
  const deferred = new Promise((resolve) => setTimeout(resolve, DEFER_AFTER_MS).unref()).then(defer);
  await listener.receive({
    ...origin,
    ...request,
    id,
    sentAt: discord.SnowflakeUtil.timestampFrom(id),
    respond,
    typing,
  });
  await deferred;
  if (!promised) await withdraw();
}
