import { homePaths } from "../../config/home.ts";
import type { Page } from "../../core/page.ts";
import { openDatabaseReadOnly } from "../../ledger/database.ts";
import { createSql } from "../../ledger/sql.ts";
import { awayCounts, awayPage } from "../../pages/away.ts";
import { jobRows, jobsPage } from "../../pages/jobs.ts";
import { pendingPage } from "../../pages/pending.ts";
import { findRunId, pendingReceipts, receiptOf, receiptsOf, recordOf } from "../../pages/receipts.ts";
import { noticePage, resultPage } from "../../pages/result.ts";
import { runbookData, runbookPage } from "../../pages/runbook.ts";
import { runsPage } from "../../pages/runs.ts";
import { findJob, findJobId, type Snapshot } from "../../pages/snapshot.ts";
import { parseDuration } from "../../time/duration.ts";
import { logToStderr } from "../../wiring/log.ts";
import { openHome, takeSnapshot } from "./open.ts";
import { type Format, printJson, printPage } from "./print.ts";

/** One answer in its two forms. */
type Reading = (snapshot: Snapshot, typed: string) => { page(): Page; data(): unknown };

const READINGS = {
  jobs: (snapshot) => ({ page: () => jobsPage(snapshot, "all"), data: () => jobRows(snapshot) }),
  pending: (snapshot) => ({ page: () => pendingPage(snapshot, "all"), data: () => pendingReceipts(snapshot) }),
  runbook(snapshot, id) {
    const job = findJob(snapshot, id);
    return { page: () => runbookPage(snapshot, job), data: () => runbookData(snapshot, job) };
  },
  runs(snapshot, typed) {
    const jobId = findJobId(snapshot, typed);
    return { page: () => runsPage(snapshot, jobId), data: () => receiptsOf(snapshot, jobId) };
  },
  result(snapshot, typed) {
    const { noticeId } = recordOf(typed);
    if (noticeId !== undefined) {
      const notice = noticePage(snapshot, noticeId);
      return { page: () => notice, data: () => notice };
    }
    const runId = findRunId(snapshot, typed);
    return { page: () => resultPage(snapshot, runId), data: () => receiptOf(snapshot, runId) };
  },
  away(snapshot, typed) {
    const withinMs = typed ? parseDuration(typed) : undefined;
    return {
      page: () => awayPage(snapshot, { withinMs, pageNumber: "all" }),
      data: () => awayCounts(snapshot, withinMs),
    };
  },
} satisfies Record<string, Reading>;

export type ReadingName = keyof typeof READINGS;

export function read(home: string, name: ReadingName, typed: string, { json }: Format): void {
  const warn = (message: string) => logToStderr("warn", message);
  const config = openHome(home, warn);
  const sql = createSql(openDatabaseReadOnly(homePaths(home).ledger));
  // One moment of the ledger, however much a running bot writes meanwhile.
  sql.run("BEGIN");
  const snapshot = takeSnapshot(config, sql);
  const unreadable = new Set<string>();
  const ledger = json ? snapshot.ledger.reporting((record) => unreadable.add(record)) : snapshot.ledger;
  const { page, data } = READINGS[name]({ ...snapshot, ledger }, typed);
  if (json) printJson(data());
  else printPage(page());
  if (unreadable.size > 0) warn(`These records could not be read: ${[...unreadable].join(", ")}.`);
}
