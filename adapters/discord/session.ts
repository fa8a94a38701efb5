import type { APIGatewayBotInfo, APIInteraction, RESTOptions, WebSocketOptions } from "discord.js";
import { reasonOf } from "../../src/net/network.ts";
import { type Client, discord } from "./client.ts";
import { failureOf } from "./failure.ts";
import { openRelay } from "./relay.ts";

const { Events, GatewayCloseCodes, GatewayDispatchEvents, Options, SimpleShardingStrategy } = discord;

export interface Ending {
  reason: string;
  /** Logging in again cannot help. */
  final?: boolean;
  /** The session was working until it ended. Discord ends sessions routinely. */
  wasReady?: boolean;
}

interface Handlers {
  ready(applicationId: string): void;
  interaction(interaction: APIInteraction): void;
}

/**
 * Left alone, discord.js reconnects twice a second for ever, even after `destroy`, and has no option against it.
 * It asks for its session before each connection, so once the session is over we never answer.
 */
function connectsUntil(isOver: () => boolean): WebSocketOptions["buildStrategy"] {
  return (manager) => {
    const { retrieveSessionInfo } = manager.options;
    manager.options.retrieveSessionInfo = (shard) => (isOver() ? new Promise(() => {}) : retrieveSessionInfo(shard));
    return new SimpleShardingStrategy(manager);
  };
}

/** Runs one login until it ends. It is never resumed, because an interaction that was missed expires in 3 s. */
export async function runSession(
  client: Client,
  info: APIGatewayBotInfo,
  handlers: Handlers,
  signal: AbortSignal,
): Promise<Ending> {
  try {
    const relay = await openRelay(client.network, new URL(info.url), signal);
    return await logIn(client, { ...info, url: relay.url }, handlers, signal).finally(relay.close);
  } catch (error) {
    return { reason: `the gateway could not be reached: ${reasonOf(failureOf(error))}` };
  }
}

async function logIn(
  client: Client,
  info: APIGatewayBotInfo,
  handlers: Handlers,
  signal: AbortSignal,
): Promise<Ending> {
  let over = false;
  let wasReady = false;
  // The only request of a login asks where the gateway is. We know already, and the answer must be the relay.
  const makeRequest = (async () => Response.json(info)) as unknown as RESTOptions["makeRequest"];
  const gateway = new discord.Client({
    intents: [],
    rest: { makeRequest },
    makeCache: Options.cacheWithLimits({ GuildMemberManager: 0, MessageManager: 0, UserManager: 0 }),
    sweepers: {},
    ws: { buildStrategy: connectsUntil(() => over) },
  });
  gateway.ws.on(GatewayDispatchEvents.Ready, ({ application }) => {
    wasReady = true;
    if (!signal.aborted) handlers.ready(application.id);
  });
  gateway.ws.on(GatewayDispatchEvents.InteractionCreate, handlers.interaction);

  const finished = new AbortController();
  const ending = await new Promise<Ending>((end) => {
    const lost = () => end({ reason: "the gateway connection was lost", wasReady });
    gateway.on(Events.ShardReconnecting, lost);
    gateway.on(Events.ShardDisconnect, ({ code }) => {
      end({ reason: `Discord refused the login (${code} ${GatewayCloseCodes[code]})`, final: true });
    });
    gateway.login(client.token).then(
      // Destroying a client that is still connecting leaves its socket open with no error listener, so we wait.
      () => (signal.aborted ? lost() : signal.addEventListener("abort", lost, { signal: finished.signal })),
      (error) => end({ reason: `the gateway login failed: ${reasonOf(failureOf(error))}` }),
    );
  });
  over = true;
  finished.abort();
  await gateway.destroy();
  return ending;
}
