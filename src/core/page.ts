import type { TextFormat } from "./output.ts";

/** A piece of a line. Every string is literal: no adapter reads it as markup, a mention or a button. */
export type Span =
  | string
  | { bold: string }
  | { italic: string }
  | { code: string }
  /** A slash command of ours with no arguments, which Telegram makes tappable. */
  | { command: string };

export type Line = Span | Span[];

export type Block =
  /** Starts a section, with a blank line above it. */
  | { heading: string }
  | { line: Line }
  | { label: string; value: Line }
  | { list: Line[] }
  /** Verbatim, in a monospaced block. */
  | { code: string }
  /** A job's own words. */
  | { text: string; format: TextFormat }
  /** Small print. */
  | { note: Line }
  | { gap: true };

export interface Button {
  label: string;
  /** The command line that a press sends, without its slash. At most 64 bytes, and unique in its message. */
  command: string;
}

/** A message or a page, as data. Its title is the first line, which is what a notification shows. */
export interface Page {
  title: string;
  blocks: Block[];
  /** At most five rows of five. */
  buttons?: Button[][];
}
