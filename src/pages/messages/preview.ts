import type { Block, Line, Page } from "../../core/page.ts";
import { head } from "../../text/text.ts";

const PREVIEW_LENGTH = 700;

/** The page with a job's text cut down to its start, and a note on where the rest is. */
export function previewOf(page: Page, note: Line): Page {
  const cut = (block: Block): Block => {
    if (!("text" in block) || block.text.length <= PREVIEW_LENGTH) return block;
    const start = head(block.text, PREVIEW_LENGTH);
    const lineEnd = start.lastIndexOf("\n");
    return { ...block, text: lineEnd > PREVIEW_LENGTH / 2 ? `${start.slice(0, lineEnd)}\n…` : `${start}…` };
  };
  return { ...page, blocks: [...page.blocks.map(cut), { note }] };
}
