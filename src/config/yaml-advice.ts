import type { YAMLError } from "yaml";

// What to tell someone whose line YAML reads differently than they meant it.

/** Keys whose values are not credentials, so an error may show the corrected line. */
const SHOWN = /^(schedule|message|prompt|name|description|recovery|select|json|match|ignore|command|mention|sites)$/;
/** The paths of free text, in which a # is probably part of the text. */
const FREE_TEXT =
  /\.(message|prompt|name|description|recovery|select|match|ignore|contains|equals|body)$|^\.((jobs|tools)\..+|defaults)\.(env|headers|args)(\.[^.]+)?$/;
const KEY_AND_VALUE = /^\s*(?:- +)?([\w.-]+): +(\S.*)$/;
const BRACKETED = /^(\{|\[.*\]$)/;
const BRACKETS =
  "Inside [ ] or { }, put commas between the items and quotes around any that holds ${, #, @ or a comma. Then close the bracket.";

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}

function lineAround(text: string, offset: number): string {
  const end = text.indexOf("\n", offset);
  return text.slice(lineStart(text, offset), end < 0 ? undefined : end);
}

function quoted(value: string): string {
  return /["\\]/.test(value) ? `'${value.replaceAll("'", "''")}'` : `"${value}"`;
}

/** The advice to quote the value on this line, with the line corrected where it can be shown. */
export function quotingFix(text: string, offset: number): string {
  const line = lineAround(text, offset);
  const [, key = "", value = ""] = KEY_AND_VALUE.exec(line) ?? [];
  if (!SHOWN.test(key) || line.length > 300 || BRACKETED.test(value)) return "Put the value in quotes.";
  const meant = key === "command" ? value : value.replace(/ +# .*/, "");
  return `Put the value in quotes: ${key}: ${quoted(meant.trim().replace(/^"([^"]*)"$/, "$1"))}`;
}

/** Whether the comment after an unquoted value, which ends at `end`, looks like a part of it. */
export function isCutByComment(text: string, path: string, value: string, end: number): boolean {
  if (value === "") return /^#[^\s#]/.test(text.slice(end, end + 2)) && !/\.(jobs|channels|expect)$/.test(path);
  if (!text.startsWith(" #", end)) return false;
  // The shell has the same comments as YAML, except inside its quotes.
  if (/\.(command|input)$/.test(path)) return /["']/.test(value.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/g, ""));
  return /[^\s#]/.test(text.charAt(end + 2)) && FREE_TEXT.test(path);
}

/** Whether a list, as it was typed, is really a regular expression such as `[0-9]`. */
export function isCharacterClass(path: string, typed: string): boolean {
  return /\.(match|ignore)$/.test(path) && /^\[\^?(\w-\w|\\\w)+[\w.]?\]$/.test(typed);
}

/** YAML joins the lines of an unquoted value with spaces. This says when that changes what a command does. */
export function lostLineBreak(
  text: string,
  path: string,
  start: number,
  end: number,
  joined: string,
): string | undefined {
  if (!/\.(command|input)$/.test(path)) return undefined;
  const typed = text.slice(start, end).trimEnd();
  if (!typed.includes("\n")) return undefined;
  const lines = typed.split(/\n\s*/).map((line) => line.trim());
  // The shell takes a backslash before a space for a part of the next word.
  const hasBackslash = lines.some((line) => /(?<!\\)\\$/.test(line) && joined.includes(`${line} `));
  // A command that starts under its key is a script, unless some line clearly continues the one before it.
  const isContinued = lines.some((line) => /^[-|&>]|[|&;]$/.test(line));
  const isScript = !isContinued && text.slice(lineStart(text, start), start).trim() === "";
  return hasBackslash || isScript
    ? 'YAML would join these lines into one. Write "|" after the key to keep them apart, or ">" with no \\ to join them.'
    : undefined;
}

/** The offset and wording of a syntax error. The library's own message can quote a secret, so it is cut short. */
export function syntaxAdvice(text: string, { code, message, pos: [offset] }: YAMLError): [number, string] {
  const line = lineAround(text, offset);
  const value = KEY_AND_VALUE.exec(line)?.[2] ?? "";
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line))
    return [offset, "YAML does not allow tabs here. Indent with spaces."];
  if (line.startsWith("```")) return [offset, "This is a Markdown fence, copied with the example. Remove both fences."];
  // The parser may only stumble on a later line.
  const special = text.slice(0, offset + line.length).search(/^ *(?:[\w.-]+:)?[^\S \t\n]/m);
  if (special >= 0) return [special, "This line has a special space, as web pages do. Type a plain one."];
  if (code === "BAD_DQ_ESCAPE")
    return [offset, `In double quotes, \\ starts an escape; in single quotes it does not. ${quotingFix(text, offset)}`];
  if (/^\s*[\w.-]+(:\S| *=)/.test(line)) return [offset, 'Write "key: value", with a colon and a space after the key.'];
  if (code === "MISSING_CHAR" && message.includes("quote")) {
    const opening = text.slice(0, offset).search(/[:-] +("[^"]*|'[^']*)$/);
    return [opening < 0 ? offset : opening, "A quote is opened and never closed. Close it."];
  }
  if (code === "BLOCK_AS_IMPLICIT_KEY" && !/:( |$)/.test(value)) {
    return [text.indexOf("\n", offset) + 1, "This line is indented further than the key above it. Line them up."];
  }
  if (message.startsWith("Flow")) return [text.slice(0, offset).trimEnd().length, BRACKETS];
  if (BRACKETED.test(value)) return [offset, BRACKETS];
  if (value && code !== "BAD_INDENT" && text.slice(lineStart(text, offset), offset).includes(":")) {
    const sign = /^[^\p{L}\p{N}./$~]/u.test(value) ? `a value that starts with ${value[0]}` : "a colon inside a value";
    return [offset, `YAML gives a meaning of its own to ${sign}. ${quotingFix(text, offset)}`];
  }
  return [
    offset,
    `${message.split(/: /)[0]}. Check the indentation, colons and brackets on this line and the one above.`,
  ];
}
