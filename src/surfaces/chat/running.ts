import { channelsOf } from "../../core/catalog.ts";
import { UserError } from "../../core/errors.ts";
import type { Job } from "../../core/job.ts";
import type { Page } from "../../core/page.ts";
import * as engine from "../../engine/actions.ts";
import { postNotice } from "../../engine/outbox.ts";
import { stateOf } from "../../pages/jobs.ts";
import { ICONS } from "../../pages/outcome.ts";
import { recoveryOf } from "../../pages/recovery.ts";
import { resultPage } from "../../pages/result.ts";
import { findJob, findJobId } from "../../pages/snapshot.ts";
import { DAY_MS } from "../../time/units.ts";
import { askFirst } from "./confirmation.ts";
import { chatOf, firstWord, type Handler, type Reply, type Request, snapshotFor, told } from "./request.ts";

/** How long a button that acts once remembers its press. */
export const PRESS_KEPT_MS = 365 * DAY_MS;

export const run: Handler = (request) => {
  const job = findJob(request.snapshot, request.words);
  return askIfRisky(request, job, `run ${job.id}`) ?? runNow(request, job);
};

/** The button of an alert. It acts once for each failed run. */
export const again: Handler = (request) => {
  const { core, snapshot, by } = request;
  const [id, failedRunId] = firstWord(request.words);
  const job = findJob(snapshot, id);
  const key = `again:${job.id}:${Number(failedRunId)}`;
  const earlier = core.ledger.keys.get(key, snapshot.now);
  if (earlier !== undefined)
    throw new UserError(`${earlier} has already run it again. For one more, send /run ${job.id}`);
  const question = askIfRisky(request, job, `again ${request.words}`);
  if (question) return question;
  core.ledger.keys.set(key, by, snapshot.now + PRESS_KEPT_MS);
  return runNow(request, job);
};

export const answer: Handler = (request) => {
  const [id, input] = firstWord(request.words);
  const job = findJob(request.snapshot, id);
  if (!input) throw new UserError(`Add your answer, as in: /answer ${job.id} yes`);
  return start(request, job, (askedFrom) => engine.answer(request.core, job, input, askedFrom));
};

export const stop: Handler = ({ core, snapshot, words }) => {
  const id = findJobId(snapshot, words);
  engine.stopRun(core, id);
  return told(`${ICONS.interrupted} Stopping ${id}`);
};

function askIfRisky(request: Request, job: Job, line: string): Reply | undefined {
  const { snapshot, id, isSure } = request;
  const { last, active } = stateOf(snapshot, job);
  const recovery = isSure || active ? undefined : recoveryOf(snapshot, job, last);
  const wasCutOff = recovery?.outcome === "timeout" || recovery?.outcome === "interrupted";
  if (!wasCutOff || recovery.safeToRunAgain.verdict !== "may have acted") return undefined;
  const how = recovery.outcome === "timeout" ? "timed out" : "was interrupted";
  const page: Page = {
    title: `⚠️ Run ${job.name} again?`,
    blocks: [{ line: `Run #${recovery.runId} ${how}. It started and may have acted, and is not declared idempotent.` }],
  };
  return askFirst(request, { line, id, isSure: true }, page);
}

function runNow(request: Request, job: Job): Reply {
  return start(request, job, (askedFrom) => engine.requestRun(request.core, job, { askedFrom, by: request.by }));
}

/** The courier answers whoever asked, except on Discord, where it would tell a channel what the job does not post there. */
function start(request: Request, job: Job, begin: (askedFrom?: string) => number | undefined): Reply {
  const { core, snapshot } = request;
  const chat = chatOf(request);
  const postsHere = channelsOf(snapshot.catalog, job).some(({ address }) => address === chat.address);
  const isPrivate = chat.platform === "discord" && !postsHere;
  const runId = begin(isPrivate ? undefined : chat.address);
  if (runId === undefined) return told(`✓ Closed the question of ${job.name}`);
  const started = told(`${ICONS.running} Running ${job.name}`);
  if (!isPrivate) return started;
  return {
    ...started,
    async later(say, signal) {
      await engine.runEnded(core, runId, signal);
      const line = `result ${runId}`;
      if (!signal.aborted && (await say({ page: resultPage(snapshotFor(request), runId), line }))) return;
      const title = `The run that you asked for: /${line}`;
      postNotice(core, { title, blocks: [], buttons: [[{ label: "Show it to me", command: line }]] }, [chat]);
    },
  };
}
