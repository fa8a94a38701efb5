// A tool with `confirm` waits for the owner's press. The request and its answer go through the ledger, because the
// run may be in another process than the bot that hears the press.
import { randomBytes } from "node:crypto";
import { platformNamed } from "../../adapters/platforms.ts";
import { type Catalog, type Channel, channelsOf, distinctChannels, findChannel } from "../core/catalog.ts";
import { UserError } from "../core/errors.ts";
import type { StoredJob } from "../core/job.ts";
import type { Page } from "../core/page.ts";
import type { Run } from "../core/run.ts";
import { sleep } from "../time/clock.ts";
import { formatDuration } from "../time/duration.ts";
import { type Core, persist } from "./core.ts";
import { postNotice } from "./outbox.ts";

const LOOK_EVERY_MS = 250;
const THIS_PROCESS = randomBytes(8).toString("hex");

interface WaitingCall {
  /** Who wants to make the call: a job's name, or the chat's model. */
  caller: string;
  tool: string;
  input: string;
  runId?: number;
  /** The process that waits for the answer. */
  waiter?: string;
  until: number;
  isConfirmed?: boolean;
}

const keyOf = (token: string) => `call:${token.toLowerCase()}`;

function read({ ledger, clock }: Core, token: string): WaitingCall | undefined {
  const stored = ledger.keys.get(keyOf(token), clock.now());
  return stored === undefined ? undefined : JSON.parse(stored);
}

/** Asks in these channels, and resolves to whether the owner confirmed before `signal` aborted. */
export async function confirmCall(core: Core, call: WaitingCall, channels: Channel[], signal: AbortSignal) {
  const { ledger, clock } = core;
  const token = randomBytes(5).toString("hex");
  ledger.write(() => {
    ledger.keys.set(keyOf(token), JSON.stringify({ ...call, waiter: THIS_PROCESS }), call.until);
    postNotice(core, requestPage(call, token, call.until - clock.now()), channels);
  });
  core.log("info", `${call.caller} waits for you to confirm its call of ${call.tool} in chat.`);
  let isConfirmed: boolean | undefined;
  while (isConfirmed === undefined && !signal.aborted) {
    await sleep(clock, LOOK_EVERY_MS, signal);
    isConfirmed = read(core, token)?.isConfirmed;
  }
  if (isConfirmed === undefined) await persist(core, () => ledger.keys.remove(keyOf(token)), AbortSignal.timeout(1000));
  return isConfirmed === true;
}

/** Adds a chat when none of the channels can take an answer, as with a push service. */
export function withAChat(catalog: Catalog, channels: Channel[]): Channel[] {
  // A webhook, whose target is a URL, carries no button.
  const canAnswer = ({ platform, target }: Channel) => !!platformNamed(platform)?.chat && !target.includes("://");
  return channels.some(canAnswer) ? channels : [...channels, ...catalog.channels.filter(canAnswer).slice(0, 1)];
}

/** The `confirm` of a run's context. It asks in the job's chats, and in the chat that asked for the run. */
export function confirmerFor(core: Core, job: StoredJob, run: Run) {
  return (tool: string, input: string, signal: AbortSignal) => {
    const catalog = core.catalog();
    const asker = findChannel(catalog, core.ledger.runs.get(run.id)?.askedFrom ?? "");
    const channels = withAChat(catalog, channelsOf(catalog, job).concat(asker ?? []));
    const call = { caller: job.name, tool, input, runId: run.id, until: core.clock.now() + job.timeoutMs };
    return confirmCall(core, call, distinctChannels(channels), signal);
  };
}

/** Records the owner's answer, and gives the page that replaces the request. Only the first answer counts. */
export function answerCall(core: Core, token: string, isConfirmed: boolean, by: string): Page {
  const call = read(core, token);
  const hasEnded = call !== undefined && hasLostItsCaller(core, call);
  if (call?.isConfirmed !== undefined) throw new UserError("That call was already answered.", { code: "conflict" });
  if (!call || hasEnded) throw new UserError("That call is no longer waiting, and was not made.", { code: "conflict" });
  core.ledger.keys.set(keyOf(token), JSON.stringify({ ...call, isConfirmed }), call.until);
  return {
    title: `${call.caller} ${isConfirmed ? "may" : "may not"} call ${call.tool}`,
    blocks: [{ code: call.input }, { note: `${isConfirmed ? "Confirmed" : "Declined"} by ${by}` }],
  };
}

/** The chat's model has no run. It works in the bot that hears the press, so another process was an earlier bot. */
function hasLostItsCaller({ ledger }: Core, { runId, waiter = THIS_PROCESS }: WaitingCall): boolean {
  return runId === undefined ? waiter !== THIS_PROCESS : ledger.runs.isOver(runId);
}

export function requestPage(
  { caller, tool, input }: Pick<WaitingCall, "caller" | "tool" | "input">,
  token: string,
  waitMs: number,
): Page {
  const limit = `It waits for at most ${formatDuration(waitMs)}. With no buttons, send `;
  return {
    title: `❓ ${caller} wants to call ${tool}`,
    blocks: [{ code: input }, { note: [limit, { code: `/allow ${token}` }, " or ", { code: `/deny ${token}` }] }],
    buttons: [
      [
        { label: "Confirm", command: `allow ${token}` },
        { label: "Cancel", command: `deny ${token}` },
      ],
    ],
  };
}
