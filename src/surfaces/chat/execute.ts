import { randomUUID } from "node:crypto";
import { UserError } from "../../core/errors.ts";
import type { Page } from "../../core/page.ts";
import { cut, maskPage } from "../../pages/frame.ts";
import { inRows } from "../../pages/paging.ts";
import { formatRelative } from "../../time/format.ts";
import { DAY_MS, MINUTE_MS } from "../../time/units.ts";
import { askFirst, closeIntent, intentOf } from "./confirmation.ts";
import {
  type Context,
  firstWord,
  type Handler,
  type Reply,
  type Request,
  repliedTo,
  snapshotFor,
  told,
} from "./request.ts";
import { type Command, findCommand, usageOf } from "./table.ts";

const ASK_AFTER_MS = 5 * MINUTE_MS;
/** Telegram keeps an update for a day. */
const ACTED_KEPT_MS = 2 * DAY_MS;
const OFFERED_CHOICES = 9;

/** Runs a line such as "pause backup 2d" with no chat, as the command line does. Throws a UserError when it cannot. */
export async function runCommandLine(context: Context, line: string): Promise<Page> {
  const { page = { title: "", blocks: [] } } = await execute(context, line);
  return maskPage(page, context.core.mask);
}

/** Runs an owner's command line, given without its slash. An update that was acted on before gets an empty reply. */
export async function execute(context: Context, line: string): Promise<Reply> {
  const [name, words] = firstWord(line.trim());
  if (name === "part") return showPart(context, words);
  if (name === "confirm") return confirm(context, words);
  if (name === "cancel") return once(requestOf(context, words), cancel);

  const command = findCommand(name);
  const handler = await command.load();
  const request = requestOf(context, words);
  if (!words && command.options[0]?.required) return offerChoices(request, command);
  if (command.kind === "page" || (command.showsWhenBare && !words)) return handler(request);
  const isOld =
    command.kind === "action" && request.snapshot.now - (context.incoming?.sentAt ?? Infinity) > ASK_AFTER_MS;
  return once(request, isOld ? () => askAboutOld(request, line) : handler);
}

/** A reply to a job's question is its answer. Any other plain message is conversation. */
export function executePlain(context: Context, text: string): Promise<Reply> {
  const request = requestOf(context, text);
  const question = repliedTo(request);
  if (question?.kind !== "question") return execute(context, `ask ${text}`);
  const isOpen = request.snapshot.ledger.questionRunId(question.jobId ?? "") === question.runId;
  if (isOpen || wasActedOn(request)) return execute(context, `answer ${question.jobId} ${text}`);
  throw new UserError("That question is no longer open.");
}

export function requestOf(context: Context, words: string): Request {
  const { incoming } = context;
  const id = incoming ? `${incoming.platform}:${incoming.id}` : randomUUID();
  return { ...context, words, id, snapshot: snapshotFor(context) };
}

function wasActedOn({ core, id }: Request): boolean {
  return core.ledger.keys.get(`acted:${id}`, core.clock.now()) !== undefined;
}

/** The action and the record of its update are one transaction, so neither exists without the other. */
export function once(request: Request, handler: Handler): Reply {
  const { ledger, clock } = request.core;
  return ledger.write(() => {
    if (wasActedOn(request)) return {};
    if (request.incoming) ledger.keys.set(`acted:${request.id}`, "", clock.now() + ACTED_KEPT_MS);
    return handler(request);
  });
}

/** Telegram's menu sends a command at once, with no words. */
function offerChoices({ snapshot }: Request, command: Command): Reply {
  const takesOneWord = command.options.filter(({ required }) => required).length === 1;
  const choices = (takesOneWord && command.choices?.(snapshot).slice(0, OFFERED_CHOICES)) || [];
  const buttons = choices.map((label) => ({ label, command: `${command.name} ${label}` }));
  return { page: { title: command.summary, blocks: usageOf(command), buttons: inRows(buttons, 3) } };
}

/** "part 2 runbook backup": Previous and Next within a page that is too long for one message. */
async function showPart(context: Context, words: string): Promise<Reply> {
  const [number, line] = firstWord(words);
  if (findCommand(firstWord(line)[0]).kind !== "page") throw new UserError("Only a page has parts.");
  return { ...(await execute(context, line)), part: Number.parseInt(number, 10) || 1, replace: true };
}

function askAboutOld(request: Request, line: string): Reply {
  const { snapshot, id, incoming } = request;
  const page: Page = {
    title: `You sent this ${formatRelative(incoming?.sentAt ?? 0, snapshot.now)}`,
    blocks: [{ code: `/${cut(snapshot, line, 300)}` }, { line: "It has only now arrived. Still do it?" }],
  };
  return askFirst(request, { line, id }, page);
}

async function confirm(context: Context, token: string): Promise<Reply> {
  const asked = requestOf(context, token);
  if (wasActedOn(asked)) return {};
  const intent = intentOf(asked);
  let act: Handler;
  if ("job" in intent) {
    const { confirmationOf, createJob } = await import("./chat-jobs.ts");
    act = (request) => ({ page: confirmationOf(request, createJob(request, intent.job)) });
  } else {
    const [name, words] = firstWord(intent.line.trim());
    const handler = await findCommand(name).load();
    act = (request) => handler({ ...request, words, id: intent.id, isSure: intent.isSure });
  }
  return once(requestOf(context, token), (request) => {
    closeIntent(request);
    return { ...told(`✓ Confirmed by ${request.by}`), ...act(request), replace: true };
  });
}

function cancel(request: Request): Reply {
  closeIntent(request);
  return { ...told(`✕ Cancelled by ${request.by}`), replace: true };
}
