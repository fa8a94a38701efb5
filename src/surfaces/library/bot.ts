import { type JobDefinition, openConfiguration } from "../../config/configuration.ts";
import { channelNamed } from "../../core/catalog.ts";
import { UserError } from "../../core/errors.ts";
import type { Environment } from "../../core/execution.ts";
import type { Log } from "../../core/log.ts";
import { hold, release, requestRun, runEnded } from "../../engine/actions.ts";
import { pendingReceipts, type Receipt, receiptOf, receiptsOf } from "../../pages/receipts.ts";
import { runbookPage } from "../../pages/runbook.ts";
import { findJob } from "../../pages/snapshot.ts";
import { pageToMarkdown } from "../../text/markdown-page.ts";
import { parseDuration } from "../../time/duration.ts";
import { CUSTOM_PLATFORM, type CustomChannel, createCustomAdapter } from "../../wiring/custom-channel.ts";
import { type Service, startService } from "../../wiring/service.ts";

export interface BotOptions {
  /** The folder of `.env`, `jobs.yaml` and the bot's records. By default `WHILEAWAY_HOME`, else the current one. */
  home?: string;
  /** Stands in for `process.env`, and wins over `.env`. */
  env?: Environment;
  /** Added to those of `jobs.yaml`: an address such as `"telegram:123456789"`, or a channel of your own. */
  channels?: Record<string, string | CustomChannel>;
  /** Added to those of `jobs.yaml`, with the same keys. `run` makes a job of a function. */
  jobs?: JobDefinition[];
  timezone?: string;
  quietHours?: string;
  concurrency?: number;
  keep?: number;
  /** Also take slash commands from standard input. */
  terminal?: boolean;
  /** Gets each log line, already masked. By default they go to standard error. */
  log?: Log;
}

export interface Bot {
  /** Takes the home and begins. It does not wait for the platforms, which may be down. */
  start(): Promise<void>;
  /** Interrupts what is still running, finishes the sends in flight, and lets go of the home. */
  stop(): Promise<void>;
  /** Works before and after `start`. Add lasting jobs before it, or their open incidents and missed slots are dropped. */
  addJob(job: JobDefinition): void;
  /** Says whether this program had added such a job. A run under way finishes, and its messages arrive. */
  removeJob(id: string): boolean;
  /** Runs a job now. Resolves once the run is recorded; delivery follows. */
  run(id: string): Promise<Receipt>;
  /** Says that a conversation is going on for so long (`"2m"`), or is over (`false`), on one channel or on all. */
  busy(duration: string | false, channel?: string): void;
  /** A job's receipts, newest first. */
  runs(id: string): Receipt[];
  /** The receipts of the runs that some channel does not have yet, newest first. */
  pending(): Receipt[];
  /** A job's runbook, as Markdown. */
  runbook(id: string): string;
}

/** Reads the configuration, and throws a `UserError` when it is bad. Nothing runs until `start`. */
export function createBot(options: BotOptions = {}): Bot {
  const {
    env = process.env,
    channels = {},
    jobs = [],
    terminal = false,
    log,
    timezone,
    quietHours,
    concurrency,
    keep,
  } = options;
  const own = new Map<string, CustomChannel>();
  const addresses: Record<string, string> = {};
  for (const [name, channel] of Object.entries(channels)) {
    if (typeof channel !== "string") own.set(name, channel);
    addresses[name] = typeof channel === "string" ? channel : `${CUSTOM_PLATFORM}:${name}`;
  }
  const config = openConfiguration({
    home: options.home ?? (env.WHILEAWAY_HOME || "."),
    env,
    now: Date.now,
    platforms: own.size > 0 ? [CUSTOM_PLATFORM] : [],
    overrides: { timezone, quietHours, concurrency, keep, channels: addresses },
  });
  for (const job of jobs) config.addJob(job);

  let service: Service | undefined;
  let lastChange: Promise<unknown> = Promise.resolve();
  /** A start or stop waits for the one before it. */
  function inTurn(change: () => Promise<void>): Promise<void> {
    const done = lastChange.then(change);
    lastChange = done.catch(() => {});
    return done;
  }
  const running = (): Service => {
    if (!service) throw new UserError("The bot is not running. Call start() first.");
    return service;
  };

  return {
    start: () =>
      inTurn(async () => {
        service ??= await startService(config, {
          terminal,
          log,
          adapters: { [CUSTOM_PLATFORM]: createCustomAdapter(own) },
        });
      }),
    stop: () =>
      inTurn(async () => {
        await service?.stop();
        service = undefined;
      }),
    addJob: (job) => config.addJob(job),
    removeJob: (id) => config.removeJob(id),
    async run(id) {
      const { core, snapshot, stopped } = running();
      const runId = requestRun(core, findJob(snapshot(), id));
      await runEnded(core, runId, stopped);
      if (stopped.aborted) throw new UserError(`The bot stopped before ${id} had run.`);
      return receiptOf(snapshot(), runId);
    },
    busy(duration, name) {
      const { core } = running();
      const address = name === undefined ? undefined : channelNamed(config.catalog.channels, name).address;
      if (duration === false) release(core, "busy", address);
      else hold(core, "busy", parseDuration(duration), address);
    },
    runs: (id) => receiptsOf(running().snapshot(), findJob(running().snapshot(), id).id),
    pending: () => pendingReceipts(running().snapshot()),
    runbook: (id) => pageToMarkdown(runbookPage(running().snapshot(), findJob(running().snapshot(), id))),
  };
}
