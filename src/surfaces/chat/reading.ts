import { UserError } from "../../core/errors.ts";
import type { Page } from "../../core/page.ts";
import { awayCommand, awayPage } from "../../pages/away.ts";
import { jobsPage } from "../../pages/jobs.ts";
import { pendingPage } from "../../pages/pending.ts";
import { findRunId, recordOf } from "../../pages/receipts.ts";
import { noticePage, resultPage } from "../../pages/result.ts";
import { runbookPage } from "../../pages/runbook.ts";
import { findJob, type Snapshot } from "../../pages/snapshot.ts";
import { statusPage } from "../../pages/status.ts";
import { parseDuration } from "../../time/duration.ts";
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
  const [length, number] = words.split(/\bpage (?=\d{1,9}$)/);
  const withinMs = length ? parseDuration(length.trim()) : undefined;
  const pageNumber = Number(number ?? 1);
  const line = `${awayCommand(withinMs)} ${pageNumber}`;
  return { page: awayPage(snapshot, { withinMs, pageNumber }), line, replace: number !== undefined };
};

export const runbook: Handler = ({ snapshot, words }) => {
  const job = findJob(snapshot, words);
  return { page: runbookPage(snapshot, job), line: `runbook ${job.id}` };
};

export const result: Handler = ({ snapshot, words }) => {
  const { noticeId } = recordOf(words);
  if (noticeId !== undefined) return { page: noticePage(snapshot, noticeId), line: `result n${noticeId}` };
  const id = findRunId(snapshot, words);
  return { page: resultPage(snapshot, id), line: `result ${id}` };
};
