import { UserError } from "../core/errors.ts";
import type { Block, Page } from "../core/page.ts";
import type { ToolCall } from "../core/result.ts";
import type { Run } from "../core/run.ts";
import { deliveryStatusesOf, deliveryStatusLine } from "./delivery-status.ts";
import { cut, framed } from "./frame.ts";
import { dottedLine } from "./line.ts";
import { ownText } from "./messages/excerpts.ts";
import { choiceButtons } from "./messages/question.ts";
import { notes } from "./messages/result.ts";
import { endingOf, headline, timeSpan, windowOf } from "./outcome.ts";
import { findRun } from "./receipts.ts";
import { describeMissed } from "./runs.ts";
import type { Snapshot } from "./snapshot.ts";

/** One run in full. Throws a UserError when there is none such. */
export function resultPage(snapshot: Snapshot, runId: number): Page {
  return framed(snapshot, (view) => {
    const run = findRun(view, runId);
    const { refused = [] } = run.evidence;
    const when = timeSpan(run.finishedAt ?? run.startedAt ?? run.slot, view);
    const isAsking = view.ledger.questionRunId(run.jobId) === runId;
    return {
      title: headline({ ...run, name: cut(view, run.name, 80) }),
      blocks: [
        { note: dottedLine(`#${runId}`, when, ...endingOf(run)) },
        ...notes(windowOf(run, view), run.input !== null && `Your answer: ${cut(view, run.input, 200)}`),
        ...deliveryStatusesOf(view, runId).flatMap((one) => [
          { line: deliveryStatusLine(view, one) },
          ...notes(one.reason),
        ]),
        { gap: true },
        ...bodyOf(view, run),
        ...(isAsking ? [{ note: ["It waits for ", { code: `/answer ${run.jobId} …` }] }] : []),
        ...(run.toolCalls ? [{ heading: "Tool calls" }, ...run.toolCalls.flatMap(callBlocks)] : []),
        ...(refused.length > 0 ? [{ heading: "Refused requests" }, { list: refused }] : []),
        // Stderr comes first, since a long stdout would put it many parts away.
        ...(run.stderr ? [{ heading: "stderr" }, { code: run.stderr }] : []),
        ...(run.stdout ? [{ heading: "stdout" }, { code: run.stdout }] : []),
      ],
      files: run.files,
      buttons: [
        ...(isAsking ? choiceButtons(run) : []),
        ...(view.catalog.jobs.has(run.jobId) ? [[{ label: "Runbook", command: `runbook ${run.jobId}` }]] : []),
      ],
    };
  });
}

const CALL_MARKS: Record<ToolCall["outcome"], string> = {
  ok: "",
  error: " · failed",
  "not made": " · not made",
  started: " · no result on record",
};

function callBlocks({ tool, input, outcome, result }: ToolCall): Block[] {
  return [{ line: [{ bold: tool }, " ", { code: input }, CALL_MARKS[outcome]] }, ...notes(result)];
}

function bodyOf(snapshot: Snapshot, run: Run): Block[] {
  const { status, title, format, silent, evidence } = run;
  const text = run.fullText ?? ownText(run);
  if (status === "missed") return [{ line: describeMissed(run, snapshot) }];
  return [
    ...(evidence.reason ? [{ line: evidence.reason }] : []),
    ...(title ? [{ line: { bold: title } }] : []),
    ...(text ? [{ text, format }] : []),
    ...notes(
      silent && !evidence.warning && (text || title ? "A quiet run: nothing was posted." : "It had nothing to say."),
    ),
  ];
}

/** One of the bot's own messages, as it will be posted. */
export function noticePage(snapshot: Snapshot, deliveryId: number): Page {
  return framed(snapshot, ({ ledger }) => {
    const notice = ledger.notice(deliveryId);
    if (!notice) throw new UserError(`There is no notice n${deliveryId} that can be read.`);
    return notice;
  });
}
