import { chunked } from "../../core/collections.ts";
import type { Block, Button, Page } from "../../core/page.ts";
import type { Run } from "../../core/run.ts";

/** Up to this many characters of labels fit side by side on a phone. */
const ROW_LENGTH = 30;
/** One of a page's five rows is kept for other buttons. */
const MAX_ROWS = 4;

/** A button for each choice. It names the run, so that it cannot answer a later question. */
export function choiceButtons({ id, choices = [] }: Run): Button[][] {
  const buttons = choices.map(
    (label, index): Button => ({ label, command: `choose ${id} ${index + 1}`, style: "primary" }),
  );
  const longest = Math.max(...choices.map(({ length }) => length));
  const perRow = Math.max(Math.min(Math.floor(ROW_LENGTH / longest), 4), Math.ceil(buttons.length / MAX_ROWS));
  return chunked(buttons, perRow);
}

/** Adds the ways to answer that work where a question is sent, and says what they are. */
export function withWaysToAnswer(page: Page, run: Run, answeredBy: "reply" | "form" | undefined): Page {
  const { id, jobId, choices = [] } = run;
  const add = (blocks: Block[], buttons?: Button[][]) => ({ ...page, blocks: [...page.blocks, ...blocks], buttons });
  const command = { code: `/answer ${jobId} …` };
  const hasChoices = choices.length > 0;
  if (!answeredBy) return add([...(hasChoices ? [{ list: choices }] : []), { note: ["It waits for ", command] }]);
  if (answeredBy === "reply") {
    const how = hasChoices
      ? "Pick one, or reply to this message in your own words."
      : "Reply to this message to answer.";
    return add([{ note: how }], choiceButtons(run));
  }
  const label = hasChoices ? "Other answer" : "Answer";
  const form: Button = {
    label,
    command: `reply ${id}`,
    form: "Your answer",
    style: hasChoices ? undefined : "primary",
  };
  const how = hasChoices ? `Pick one, or press ${label} to write your own.` : `Press ${label} to write your answer.`;
  return add([{ note: how }], [...choiceButtons(run), [form]]);
}
