import { randomBytes } from "node:crypto";
import type { ChatJob } from "../config/chat-store.ts";
import { UserError } from "../core/errors.ts";
import type { Page } from "../core/page.ts";
import { HOUR_MS } from "../time/units.ts";
import { type Answer, type Command, chatOf, type Request } from "./request.ts";

const CONFIRM_WITHIN_MS = 24 * HOUR_MS;

/**
 * What a press on Confirm will do: run a command, or make a job that the model proposed. `isSure` says that the
 * question was about the command's risk, and not only about its age. `rivals` are the tokens of the other answers to
 * the same question, which close with this one.
 */
export type Intent = (Command & { id: string; isSure?: boolean }) | { job: ChatJob; rivals?: string[] };

/** A token works only in the chat in which it was asked. */
const keyOf = (request: Request, token: string) => `confirm:${chatOf(request).address}:${token.toLowerCase()}`;
const fateKeyOf = (request: Request, token: string) => `fate:${keyOf(request, token)}`;

/** Keeps the intent in the ledger, so that its buttons work after a restart. */
export function askFirst(request: Request, intent: Intent, page: Page): Answer<never> & { token: string } {
  const token = newToken();
  keep(request, token, intent);
  const buttons = [
    { label: "Confirm", command: `confirm ${token}` },
    { label: "Cancel", command: `cancel ${token}` },
  ];
  return { token, page: () => ({ ...page, buttons: [buttons] }) };
}

/** Offers several jobs, each with a button. The first press makes its job and closes the question. */
export function askWhich(request: Request, choices: { label: string; job: ChatJob }[], page: Page): Answer<never> {
  const offered = choices.map((choice) => ({ ...choice, token: newToken() }));
  const rivals = offered.map(({ token }) => token);
  for (const { job, token } of offered) keep(request, token, { job, rivals });
  const buttons = [
    ...offered.map(({ label, token }) => [{ label, command: `confirm ${token}` }]),
    [{ label: "Cancel", command: `cancel ${rivals[0]}` }],
  ];
  return { page: () => ({ ...page, buttons }) };
}

const newToken = () => randomBytes(4).toString("hex");

function keep(request: Request, token: string, intent: Intent): void {
  const { ledger, clock } = request.core;
  ledger.write(() => ledger.keys.set(keyOf(request, token), JSON.stringify(intent), clock.now() + CONFIRM_WITHIN_MS));
}

/** Asks an owner in chat whether they accept a risk. It gives nothing once they have, or when a program is asking. */
export function askIfSure(request: Request, title: string, line: string): Answer<never> | undefined {
  const { unconfirmed, id } = request;
  return unconfirmed && askFirst(request, { ...unconfirmed, id, isSure: true }, { title, blocks: [{ line }] });
}

export function intentOf(request: Request, token: string): Intent {
  const { ledger, clock } = request.core;
  const stored = ledger.keys.get(keyOf(request, token), clock.now());
  if (!stored) throw new UserError("That question was already answered, or has expired.");
  return JSON.parse(stored);
}

/** Throws when it is already closed, so that it is acted on once. */
export function closeIntent(request: Request, token: string, fate: "confirmed" | "cancelled"): void {
  const { ledger, clock } = request.core;
  const intent = intentOf(request, token);
  const tokens = ("job" in intent && intent.rivals) || [token];
  for (const one of tokens) ledger.keys.remove(keyOf(request, one));
  ledger.keys.set(fateKeyOf(request, token), fate, clock.now() + CONFIRM_WITHIN_MS);
}

/** What became of a question of the last day, for the model that proposed it. */
export function fateOf(request: Request, token: string): string {
  const { ledger, clock } = request.core;
  return ledger.keys.get(fateKeyOf(request, token), clock.now()) ?? "not confirmed yet";
}
