import type { APIInteraction, WebSocketOptions } from "discord.js";
import { reasonOf, SEND_TIMEOUT_MS } from "../../src/net/network.ts";
import { type Client, discord } from "./client.ts";
import { failureOf } from "./failure.ts";

const { Events, GatewayCloseCodes, GatewayDispatchEvents, Options, SimpleShardingStrategy } = discord;

export interface Ending {
  reason: string;
  /** Logging in again cannot help. */
  final?: boolean;
}

interface Handlers {
  ready(applicationId: string): void;
  interaction(interaction: APIInteraction): void;
}

/**
 * Left alone, discord.js reconnects twice a second for ever, even after `destroy`, and has no option against it.
 * It asks for its session before each connection, so once that is over the question goes unanswered.
 */
function connectsUntil(isOver: () => boolean): WebSocketOptions["buildStrategy"] {
  return (manager) => {
    const { retrieveSessionInfo } = manager.options;
    manager.options.retrieveSessionInfo = (shard) => (isOver() ? new Promise(() => {}) : retrieveSessionInfo(shard));
    return new SimpleShardingStrategy(manager);
  };
}

/** One login, from connecting to its end. Nothing is resumed: an interaction that was missed is dead in 3 s. */
export async function runSession(client: Client, handlers: Handlers, signal: AbortSignal): Promise<Ending> {
  let over = false;
  const gateway = new discord.Client({
    intents: [],
    rest: { ...client.restOptions, timeout: SEND_TIMEOUT_MS },
    makeCache: Options.cacheWithLimits({ GuildMemberManager: 0, MessageManager: 0, UserManager: 0 }),
    sweepers: {},
    ws: { buildStrategy: connectsUntil(() => over) },
  });
  gateway.ws.on(GatewayDispatchEvents.Ready, ({ application }) => signal.aborted || handlers.ready(application.id));
  gateway.ws.on(GatewayDispatchEvents.InteractionCreate, handlers.interaction);

  const finished = new AbortController();
  const ending = await new Promise<Ending>((end) => {
    const lost = () => end({ reason: "the gateway connection was lost" });
    gateway.on(Events.ShardReconnecting, lost);
    gateway.on(Events.ShardDisconnect, ({ code }) => {
      end({ reason: `Discord refused the login (${code} ${GatewayCloseCodes[code]})`, final: true });
    });
    gateway.login(client.token).then(
      // Destroying a client that is still connecting leaves its socket open, with nobody to hear its errors.
      () => (signal.aborted ? lost() : signal.addEventListener("abort", lost, { signal: finished.signal })),
      (error) => end({ reason: `the gateway login failed: ${reasonOf(failureOf(error))}` }),
    );
  });
  over = true;
  finished.abort();
  await gateway.destroy();
  return ending;
}
