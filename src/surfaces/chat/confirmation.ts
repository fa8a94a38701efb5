import { randomBytes } from "node:crypto";
import type { ChatJob } from "../../config/chat-store.ts";
import { UserError } from "../../core/errors.ts";
import type { Page } from "../../core/page.ts";
import { HOUR_MS } from "../../time/units.ts";
import { chatOf, type Reply, type Request } from "./request.ts";

const CONFIRM_WITHIN_MS = 24 * HOUR_MS;

/** What a press on Confirm will do: a command line, or a job that the model proposed. */
export type Intent = { line: string; id: string; isSure?: boolean } | { job: ChatJob };

/** A token works only in the chat in which it was asked. */
const keyOf = (request: Request, token: string) => `confirm:${chatOf(request).address}:${token.toLowerCase()}`;

/** Keeps the intent in the ledger, so that its buttons work after a restart. */
export function askFirst(request: Request, intent: Intent, page: Page): Reply {
  const { ledger, clock } = request.core;
  const token = randomBytes(4).toString("hex");
  ledger.write(() => ledger.keys.set(keyOf(request, token), JSON.stringify(intent), clock.now() + CONFIRM_WITHIN_MS));
  const buttons = [
    { label: "Confirm", command: `confirm ${token}` },
    { label: "Cancel", command: `cancel ${token}` },
  ];
  return { page: { ...page, buttons: [buttons] } };
}

/** The intent behind the token in `request.words`. */
export function intentOf(request: Request): Intent {
  const { ledger, clock } = request.core;
  const stored = ledger.keys.get(keyOf(request, request.words), clock.now());
  if (!stored) throw new UserError("That question was already answered, or has expired.");
  return JSON.parse(stored);
}

/** Throws when it is already closed, so that it is acted on once. */
export function closeIntent(request: Request): void {
  intentOf(request);
  request.core.ledger.keys.remove(keyOf(request, request.words));
}
