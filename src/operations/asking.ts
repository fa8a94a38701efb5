import { buildChatJob } from "../config/chat-store.ts";
import { UserError } from "../core/errors.ts";
import { hold } from "../engine/actions.ts";
import type { Core } from "../engine/core.ts";
import type { Proposal } from "../kinds/prompt/assistant.ts";
import { withDeadline } from "../net/network.ts";
import { jobsPage } from "../pages/jobs.ts";
import { notes } from "../pages/messages/result.ts";
import { recordOf } from "../pages/receipts.ts";
import { resultPage } from "../pages/result.ts";
import { runbookPage } from "../pages/runbook.ts";
import { findJob } from "../pages/snapshot.ts";
import { pageToText } from "../text/plain-page.ts";
import { MINUTE_MS, SECOND_MS } from "../time/units.ts";
import { usingChatTools } from "../tools/for-chat.ts";
import { withTools } from "../tools/grant.ts";
import { chatJobOf, type Draft, jobCard } from "./chat-jobs.ts";
import { askFirst } from "./confirmation.ts";
import { type Answer, chatOf, type Request, repliedTo, type Say, snapshotFor, told } from "./request.ts";
import { watchDraft } from "./watching.ts";
import { scheduleOf } from "./when.ts";

const THINKING_LIMIT_MS = 3 * MINUTE_MS;
const AFTER_ANSWER_MS = 30 * SECOND_MS;
const MAX_PROPOSALS = 5;

/** For each bot, the addresses at which the model is thinking, once for each question. */
const thinking = new WeakMap<Core, string[]>();

/** A plain message, or /ask. Either is conversation, which keeps results and heartbeats waiting. */
export function ask(request: Request, { question }: { question: string }): Answer {
  const { core, config } = request;
  const { address } = chatOf(request);
  if (!config.environment.model) {
    hold(core, "conversation", AFTER_ANSWER_MS, address);
    return told("I only know commands", [{ command: "/help" }, " lists them."]);
  }
  hold(core, "conversation", THINKING_LIMIT_MS + AFTER_ANSWER_MS, address);
  return {
    async later(say, stopping) {
      const open = thinking.get(core) ?? [];
      thinking.set(core, open);
      open.push(address);
      try {
        await converse(request, question, say, stopping);
      } finally {
        open.splice(open.indexOf(address), 1);
        if (!open.includes(address)) hold(core, "conversation", AFTER_ANSWER_MS, address);
      }
    },
  };
}

async function converse(request: Request, words: string, say: Say, stopping: AbortSignal): Promise<void> {
  const { core, snapshot } = request;
  const { answerOwner, namesOfTools } = await import("../kinds/prompt/assistant.ts");
  const cards: Answer[] = [];
  const readRun = (runId: string) => pageToText(resultPage(snapshotFor(request), recordOf(runId).runId ?? 0));
  const tools = {
    listJobs: () => pageToText(jobsPage(snapshotFor(request), "all")),
    readJob: (id: string) => pageToText(runbookPage(snapshotFor(request), findJob(snapshot, id))),
    readRun,
    propose(proposal: Proposal): string {
      if (cards.length >= MAX_PROPOSALS) throw new UserError(`At most ${MAX_PROPOSALS} proposals go with one answer.`);
      const card = cardOf({ ...request, snapshot: snapshotFor(request) }, proposal, cards.length);
      cards.push(card);
      return `The owner will see this, with a Confirm button:\n${core.mask(card.page ? pageToText(card.page()) : "")}`;
    },
  };
  const subject = snapshot.ledger.runStart(repliedTo(request)?.runId ?? 0);
  const about = subject && readRun(`${subject.id}`);
  const question = { env: core.env, question: core.mask(words), about, now: snapshot.now, zone: snapshot.timezone };
  const deadline = { clock: core.clock, limitMs: THINKING_LIMIT_MS, who: "The model", stopping };
  const chat = { core, declared: request.config.tools, channel: chatOf(request), taken: namesOfTools(tools) };
  const blocks = await withDeadline(deadline, (signal) =>
    usingChatTools({ ...chat, until: core.clock.now() + THINKING_LIMIT_MS, signal }, async (declared, problem) => {
      const { text } = await answerOwner({ ...question, signal, tools, declared });
      return [{ text, format: "markdown" as const }, ...notes(problem && `Answered without your tools. ${problem}`)];
    }),
  );
  await say({ page: () => ({ title: "", blocks }) });
  for (const card of cards) await say(card);
}

/** Nothing is fetched or made before Confirm. */
function cardOf(request: Request, proposal: Proposal, index: number): Answer {
  // The card is masked, and the owner must see all that they confirm.
  const values = Object.values(proposal).flat();
  if (values.some((value) => value && request.core.mask(value) !== value)) {
    throw new UserError("A proposal may not hold anything that looks like a secret.");
  }
  const job = chatJobOf(request, draftOf(request, proposal), `${request.id} ${index}`);
  const title = `Make this ${proposal.kind === "prompt" ? "prompt job" : proposal.kind}?`;
  const equipped = withTools(buildChatJob(job), request.config.tools);
  return askFirst(request, { job }, jobCard(request, equipped, title, { label: "Posts", value: "in this chat" }));
}

function draftOf({ snapshot }: Request, proposal: Proposal): Draft {
  switch (proposal.kind) {
    case "reminder":
      return { schedule: scheduleOf(proposal.when, snapshot), message: proposal.text };
    case "watch":
      return watchDraft({ url: proposal.url, select: proposal.select, schedule: proposal.schedule });
    case "prompt":
      return { schedule: proposal.schedule, prompt: proposal.prompt, sites: proposal.sites };
  }
}
