import { homePaths } from "../config/home.ts";
import { openDatabaseReadOnly } from "../ledger/database.ts";
import { createSql } from "../ledger/sql.ts";
import type { Page } from "../model/page.ts";
import { parseDuration } from "../model/time/duration.ts";
import { findRunId, pendingReceipts, receiptOf, receiptsOf, recordOf } from "../pages/receipts.ts";
import { findJob, findJobId, type Snapshot } from "../pages/snapshot.ts";
import { logToStderr } from "../wiring/log.ts";
import { openHome, takeSnapshot } from "./open.ts";
import { type Format, printJson, printPage } from "./print.ts";

/** One answer in its two forms. Each loads only its own page. */
type Reading = (snapshot: Snapshot, typed: string) => Promise<{ page(): Page; data(): unknown }>;

const READINGS = {
  async jobs(snapshot) {
    const { jobRows, jobsPage } = await import("../pages/jobs.ts");
    return { page: () => jobsPage(snapshot, "all"), data: () => jobRows(snapshot) };
  },
  async pending(snapshot) {
    const { pendingPage } = await import("../pages/pending.ts");
    return { page: () => pendingPage(snapshot, "all"), data: () => pendingReceipts(snapshot) };
  },
  async runbook(snapshot, id) {
    const { runbookData, runbookPage } = await import("../pages/runbook.ts");
    const job = findJob(snapshot, id);
    return { page: () => runbookPage(snapshot, job), data: () => runbookData(snapshot, job) };
  },
  async runs(snapshot, typed) {
    const { runsPage } = await import("../pages/runs.ts");
    const jobId = findJobId(snapshot, typed);
    return { page: () => runsPage(snapshot, jobId), data: () => receiptsOf(snapshot, jobId) };
  },
  async result(snapshot, typed) {
    const { noticePage, resultPage } = await import("../pages/result.ts");
    const { noticeId } = recordOf(typed);
    if (noticeId !== undefined) {
      const notice = noticePage(snapshot, noticeId);
      return { page: () => notice, data: () => notice };
    }
    const runId = findRunId(snapshot, typed);
    return { page: () => resultPage(snapshot, runId), data: () => receiptOf(snapshot, runId) };
  },
  async away(snapshot, typed) {
    const { awayCounts, awayPage } = await import("../pages/away.ts");
    const withinMs = typed ? parseDuration(typed) : undefined;
    return {
      page: () => awayPage(snapshot, { withinMs, pageNumber: "all" }),
      data: () => awayCounts(snapshot, withinMs),
    };
  },
} satisfies Record<string, Reading>;

export type ReadingName = keyof typeof READINGS;

export async function read(home: string, name: ReadingName, typed: string, { json }: Format): Promise<void> {
  const warn = (message: string) => logToStderr("warn", message);
  const config = openHome(home, warn);
  const sql = createSql(openDatabaseReadOnly(homePaths(home).ledger));
  // One moment of the ledger, however much a running bot writes meanwhile.
  sql.run("BEGIN");
  const snapshot = takeSnapshot(config, sql);
  const unreadable = new Set<string>();
  const ledger = json ? snapshot.ledger.reporting((record) => unreadable.add(record)) : snapshot.ledger;
  const { page, data } = await READINGS[name]({ ...snapshot, ledger }, typed);
  if (json) printJson(data());
  else printPage(page());
  if (unreadable.size > 0) warn(`These records could not be read: ${[...unreadable].join(", ")}.`);
}
