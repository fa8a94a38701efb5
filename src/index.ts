export { type Bot, type BotOptions, createBot } from "./bot.ts";
export type { JobDefinition } from "./config/configuration.ts";
export type { Attempt } from "./model/adapter.ts";
export { UserError } from "./model/errors.ts";
export type { JobFunction, RunInfo } from "./model/job.ts";
export type { Output } from "./model/output.ts";
export type { Receipt } from "./pages/receipts.ts";
export type { ChannelMessage, CustomChannel } from "./wiring/custom-channel.ts";
