import { UserError } from "../../core/errors.ts";
import { withDeadline } from "../../net/network.ts";
import { head } from "../../text/text.ts";
import { SECOND_MS } from "../../time/units.ts";
import { chatJobOf, confirmationOf, createJob, type Draft, preview } from "./chat-jobs.ts";
import { firstWord, type Handler, snapshotFor } from "./request.ts";

const USUAL_SCHEDULE = "every 1h";
const PREVIEW_LIMIT_MS = 30 * SECOND_MS;
const PREVIEW_LENGTH = 600;
/** No selector holds one of these as a word of its own, or ends in a length of time. */
const SCHEDULE_START =
  /(?<=^|\s)(?:(?:every|(?:hour|dai|week|month)ly|week(?:day|end)s|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:days?)?(?:[,-]\S*)?)(?:\s|$)|\d+ ?[a-z]+$)/i;

export function watchDraft(url: string, select: string | undefined, schedule = USUAL_SCHEDULE): Draft {
  return {
    schedule: /^\d+ ?[a-z]+$/i.test(schedule) ? `every ${schedule}` : schedule,
    watch: { url: url.includes("://") ? url : `https://${url}`, ...(select && { select }) },
  };
}

/** The job is made only once its page has been read, so that a wrong selector shows now and not as an alert. */
export const watch: Handler = (request) => {
  const [url, rest] = firstWord(request.words);
  const scheduleAt = SCHEDULE_START.exec(rest)?.index ?? rest.length;
  const select = rest
    .slice(0, scheduleAt)
    .trim()
    .replace(/^["'“](.*)["'”]$/s, "$1");
  const job = chatJobOf(request, watchDraft(url, select, rest.slice(scheduleAt) || undefined), request.id);
  const { task } = preview(job);
  if (task.kind !== "watch") throw new UserError("Write it like: /watch https://shop.example/item .price every 2h");
  return {
    async later(say, stopping) {
      const { clock, mask } = request.core;
      const { previewWatch } = await import("../../kinds/watch/watch.ts");
      const deadline = { clock, limitMs: PREVIEW_LIMIT_MS, who: "The site", stopping };
      const text = await withDeadline(deadline, (signal) => previewWatch(task, signal)).catch((error) => {
        throw error instanceof UserError ? new UserError(`No watch was made. ${error.message}`) : error;
      });
      const reading = [{ heading: "It reads now" }, { code: head(mask(text), PREVIEW_LENGTH) }];
      const made = createJob(request, job);
      await say({ page: confirmationOf({ ...request, snapshot: snapshotFor(request) }, made, ...reading) });
    },
  };
};
