export type { JobDefinition } from "./config/configuration.ts";
export type { Attempt } from "./core/adapter.ts";
export { UserError } from "./core/errors.ts";
export type { JobFunction, RunInfo } from "./kinds/function/declaration.ts";
export type { LocalOutput as Output } from "./kinds/read-files.ts";
export type { Receipt } from "./pages/receipts.ts";
export { type Bot, type BotOptions, createBot } from "./surfaces/library/bot.ts";
export type { ChannelMessage, CustomChannel } from "./wiring/custom-channel.ts";
