import type { YAMLError } from "yaml";

// What to tell someone whose line YAML reads differently than they meant it.

/** Keys whose values are free of credentials by nature, so that a message may show the corrected line. */
const SHOWN = /^(schedule|message|prompt|name|description|recovery|select|json|match|ignore|command|mention|sites)$/;
/** Keys whose values have no place for a #, so that one after them surely starts a comment. */
const NO_HASH =
  /^(schedule|timezone|quietHours|to|url|watch|cwd|shell|command|input|timeout|catchUp|grace|notify|output|worker|model|sites)$/;
const KEY_AND_VALUE = /^\s*(?:- +)?([\w.-]+): +(\S.*)$/;

function lineAround(text: string, offset: number): string {
  const end = text.indexOf("\n", offset);
  return text.slice(text.slice(0, offset).lastIndexOf("\n") + 1, end < 0 ? undefined : end);
}

function quoted(value: string): string {
  return /["\\]/.test(value) ? `'${value.replaceAll("'", "''")}'` : `"${value}"`;
}

/** The advice to quote the value on this line, with the line corrected where it can be shown. */
export function quotingFix(text: string, offset: number): string {
  const line = lineAround(text, offset);
  const [, key = "", value = ""] = KEY_AND_VALUE.exec(line) ?? [];
  if (!SHOWN.test(key) || line.length > 300 || /^(\{|\[.*\]$)/.test(value)) return "Put the value in quotes.";
  const meant = key === "command" ? value : value.replace(/ +# .*/, "");
  return `Put the value in quotes: ${key}: ${quoted(meant.trim().replace(/^"([^"]*)"$/, "$1"))}`;
}

/** Why a comment that follows an unquoted value looks like a part of it, if it does. */
export function cutByComment(text: string, key: string, value: string, end: number): string | undefined {
  if (text[end] !== "#" && text[end] !== " ") return undefined;
  const after = text.slice(end, end + 3);
  const cut =
    value === ""
      ? /^#[^\s#]/.test(after) && !/^(jobs|channels|expect)$/.test(key)
      : key === "command"
        ? after.startsWith(" #") && /["']/.test(value.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/g, ""))
        : /^ #[^\s#]/.test(after) && (SHOWN.test(key) || !/^([\d.]+|true|false)$|:/.test(value)) && !NO_HASH.test(key);
  if (!cut) return undefined;
  return `YAML reads all from the # on as a comment (if it is one, put a space after the #). ${quotingFix(text, end)}`;
}

/** The offset and wording of a syntax error. The library's own message can quote a secret, so it is cut short. */
export function syntaxAdvice(text: string, { code, message, pos: [offset] }: YAMLError): [number, string] {
  const line = lineAround(text, offset);
  const value = KEY_AND_VALUE.exec(line)?.[2] ?? "";
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line))
    return [offset, "YAML does not allow tabs here. Indent with spaces."];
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
  if (/^(\{|\[.*\]$)/.test(value)) {
    return [
      offset,
      "Inside [ ] or { }, put commas between the items and quotes around any that holds ${, #, @ or a comma.",
    ];
  }
  if (
    value &&
    code !== "BAD_INDENT" &&
    offset >= text.indexOf(line, offset - line.length) + line.length - value.length
  ) {
    const sign = /^[^\p{L}\p{N}./$~]/u.test(value) ? `a value that starts with ${value[0]}` : "a colon inside a value";
    return [offset, `YAML gives a meaning of its own to ${sign}. ${quotingFix(text, offset)}`];
  }
  return [
    offset,
    `${message.split(/: /)[0]}. Check the indentation, colons and brackets on this line and the one above.`,
  ];
}
