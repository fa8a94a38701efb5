import { UserError } from "../model/errors.ts";
import type { Page } from "../model/page.ts";
import { parseDuration } from "../model/time/duration.ts";
import { SECOND_MS } from "../model/time/units.ts";
import { awayPage } from "../pages/away.ts";
import { jobsPage } from "../pages/jobs.ts";
import { pendingPage } from "../pages/pending.ts";
import { noticePage, resultPage } from "../pages/result.ts";
import { runbookPage } from "../pages/runbook.ts";
import { findJob, type Snapshot } from "../pages/snapshot.ts";
import { statusPage } from "../pages/status.ts";
import type { Handler } from "./request.ts";

// Only Previous and Next give a page's number, so only they rewrite the message that they are on.

function listing(name: string, pageOf: (snapshot: Snapshot, pageNumber: number) => Page): Handler {
  return ({ snapshot, words }) => {
    if (!/^\d{0,9}$/.test(words)) throw new UserError(`/${name} takes only a page's number, as in /${name} 2.`);
    const pageNumber = Number(words || 1);
    return { page: pageOf(snapshot, pageNumber), line: `${name} ${pageNumber}`, replace: words !== "" };
  };
}

export const pending = listing("pending", pendingPage);
export const jobs = listing("jobs", jobsPage);
export const status = listing("status", statusPage);

export const away: Handler = ({ snapshot, words }) => {
  const [, number] = /(?:^|\s)(\d{1,9})$/.exec(words) ?? [];
  const length = words.slice(0, words.length - (number?.length ?? 0)).trim();
  const withinMs = length ? parseDuration(length) : undefined;
  const pageNumber = Number(number ?? 1);
  const line = ["away", ...(withinMs === undefined ? [] : [`${withinMs / SECOND_MS}s`]), pageNumber].join(" ");
  return { page: awayPage(snapshot, { withinMs, pageNumber }), line, replace: number !== undefined };
};

export const runbook: Handler = ({ snapshot, words }) => {
  const job = findJob(snapshot, words);
  return { page: runbookPage(snapshot, job), line: `runbook ${job.id}` };
};

/** "12" or "#12" is a run, and "n12" one of the bot's own notices. */
export function recordOf(word: string): { runId?: number; noticeId?: number } {
  const [, runId, noticeId] = /^(?:#?(\d{1,15})|n(\d{1,15}))$/i.exec(word) ?? [];
  return { ...(runId && { runId: Number(runId) }), ...(noticeId && { noticeId: Number(noticeId) }) };
}

/** A job's id stands for its newest run. */
export const result: Handler = ({ snapshot, words }) => {
  const { noticeId, runId } = recordOf(words);
  if (noticeId !== undefined) return { page: noticePage(snapshot, noticeId), line: `result n${noticeId}` };
  const id = runId ?? snapshot.ledger.runsOf(findJob(snapshot, words).id, 1)[0]?.id;
  if (id === undefined) throw new UserError(`${words} has not run yet.`);
  return { page: resultPage(snapshot, id), line: `result ${id}` };
};
