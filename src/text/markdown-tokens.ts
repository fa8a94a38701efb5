import { createRequire } from "node:module";
import type { Lexer, Token } from "marked";

/** Eight times what a chat shows before a text goes as a file. */
const MAX_LENGTH = 128 * 1024;
const MAX_NESTING = 16;
/** For each mark that may open emphasis, marked can scan the rest of its paragraph: this many characters in all. */
const MAX_EMPHASIS_SCAN = 8_000_000;
const EMPHASIS_OPENER = /[*~](?!\s)|(?<![\p{L}\p{N}])_(?!\s)/gu;
/** A short reference can repeat a long address any number of times: this many characters in all. */
const MAX_REPEATED_ADDRESSES = 1_000_000;

const require = createRequire(import.meta.url);

/** marked's tokens, or nothing for Markdown past the limits that keep its time and memory linear. */
export function markdownTokens(markdown: string): Token[] | undefined {
  if (markdown.length > MAX_LENGTH) return undefined;
  const marked: typeof import("marked") = require("marked");
  const lexer = new marked.Lexer();
  limitBlocks(lexer, markdown.length);
  try {
    const tokens = lexer.blockTokens(markdown, lexer.tokens);
    const longestAddress = Object.values(lexer.tokens.links).reduce((most, { href }) => Math.max(most, href.length), 0);
    if (longestAddress * markdown.split("[").length > MAX_REPEATED_ADDRESSES) return undefined;
    lexInline(lexer);
    return tokens;
  } catch {
    return undefined;
  }
}

/** Makes the lexer throw on deep nesting, and on a table that is mostly cells which were never written. */
function limitBlocks(lexer: Lexer, maxCells: number): void {
  const { blockTokens, inline } = lexer;
  let depth = 0;
  lexer.blockTokens = ((...input: Parameters<Lexer["blockTokens"]>) => {
    if (++depth > MAX_NESTING) throw new RangeError("Nested too deeply");
    const tokens = blockTokens.apply(lexer, input);
    depth--;
    return tokens;
  }) as Lexer["blockTokens"];
  lexer.inline = (...input) => {
    if (lexer.inlineQueue.length > maxCells) throw new RangeError("Too many cells");
    return inline.apply(lexer, input);
  };
}

/** A paragraph that would take too long stays as it was written. */
function lexInline(lexer: Lexer): void {
  let scanLeft = MAX_EMPHASIS_SCAN;
  for (const { src, tokens } of lexer.inlineQueue) {
    const scan = src.length * (src.match(EMPHASIS_OPENER)?.length ?? 0);
    if (scan > scanLeft) {
      tokens.push({ type: "escape", raw: src, text: src });
      continue;
    }
    scanLeft -= scan;
    // An HTML tag that was left open ends with its paragraph.
    Object.assign(lexer.state, { inLink: false, inRawBlock: false });
    lexer.inlineTokens(src, tokens);
  }
}
