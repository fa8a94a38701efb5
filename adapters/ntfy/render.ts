import { FOOTER_ROOM_BYTES, type Part } from "../../src/core/adapter.ts";
import type { Page } from "../../src/core/page.ts";
import { pageRows } from "../../src/text/page-rows.ts";
import { rowToText } from "../../src/text/plain-page.ts";
import { INVISIBLE, keepIndent, textOf } from "../../src/text/rows.ts";
import { type Frame, splitRows } from "../../src/text/split.ts";
import { oneLine } from "../../src/text/text.ts";

const MAX_MESSAGE_BYTES = 4095;
const MAX_TITLE_LENGTH = 200;
/** What is left of the 8192 bytes of a request, escapes included, after the title, the note and the other fields. */
const JSON_ROOM_BYTES = 6800;
const ROOM_BYTES = MAX_MESSAGE_BYTES - FOOTER_ROOM_BYTES - Buffer.byteLength(INVISIBLE);

const frame: Frame = {
  room: { length: ROOM_BYTES },
  measure(row) {
    const line = `${rowToText(row)}\n`;
    const jsonShare = (Buffer.byteLength(JSON.stringify(line)) - 2) / JSON_ROOM_BYTES;
    return { length: Math.max(Buffer.byteLength(line), jsonShare * ROOM_BYTES) };
  },
};

/** Plain text, as not every ntfy app shows Markdown. Each part carries the title. */
export function render(page: Page): Part[] {
  const rows = pageRows(page);
  const fullTitle = rows[0]?.kind === "title" ? textOf(rows[0].runs) : "";
  const hasBody = rows.length > 1;
  // A title that stands alone is the message, as ntfy would fill an empty one with "triggered".
  const title = hasBody ? oneLine(fullTitle, MAX_TITLE_LENGTH) : "";
  const body = title && fullTitle.length <= MAX_TITLE_LENGTH ? rows.slice(1) : rows;
  return splitRows(body, frame).map((part) => {
    const text = part.map((row) => rowToText(row)).join("\n");
    return { text: keepIndent(text), ...(title && { title }) };
  });
}
