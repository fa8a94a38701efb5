import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  type ParsedNode,
  Parser,
  type YAMLMap,
} from "yaml";
import { UserError } from "../model/errors.ts";
import { oneLine } from "../model/text.ts";
import type { Path } from "./problems.ts";
import { isCutByComment, quotingFix, syntaxAdvice } from "./yaml-advice.ts";

const MAX_DEPTH = 32;
const MAX_TOKENS = 2_000_000;
const MAX_EXPANDED_CHARACTERS = 16_000_000;

export interface YamlFile {
  /** Mappings, lists, null, and every other scalar as the text that was typed. */
  value: unknown;
  /** The line of the deepest key of `path` that is there. */
  lineOf(path: Path): number;
}

type Fail = (offset: number, message: string) => never;

/** Throws a UserError that starts with `file:line`. */
export function parseYaml(file: string, text: string): YamlFile {
  const lineAt = (offset: number) => text.slice(0, offset).split("\n").length;
  const fail: Fail = (offset, message) => {
    throw new UserError(`${file}:${lineAt(offset)}: ${message}`);
  };
  // The library's own search for repeated keys is quadratic.
  const [document, second] = new Composer({ schema: "failsafe", uniqueKeys: false }).compose(tokensOf(text, fail));
  const [error] = document?.errors ?? [];
  if (error) fail(...syntaxAdvice(text, error));
  if (second && !(isScalar(second.contents) && second.contents.source === "")) {
    fail(second.range[0], 'A second document starts here. Remove the "---".');
  }
  const root = document?.contents ?? null;
  return { value: plainValue(root, text, fail), lineOf: (path) => lineAt(offsetOf(root, path)) };
}

/** Drives the parser by hand, to stop at a limit before the composer's recursion or memory runs out. */
function* tokensOf(text: string, fail: Fail): Generator<CST.Token> {
  const parser = new Parser();
  let tokens = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH) fail(parser.offset, `It nests deeper than the limit of ${MAX_DEPTH} levels.`);
    if (++tokens > MAX_TOKENS) fail(parser.offset, "The file passes the limit of 2 million YAML tokens here.");
  }
  yield* parser.end();
}

function plainValue(root: ParsedNode | null, text: string, fail: Fail): unknown {
  const anchors = new Map<string, { value: unknown; size: number }>();
  let size = 0;

  function convert(node: ParsedNode | null, path: string): unknown {
    if (!node) return null;
    const [start] = node.range;
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor)
        fail(
          start,
          `A value that starts with * names an anchor, and none above has that name. ${quotingFix(text, start)}`,
        );
      size += anchor.size;
      if (size > MAX_EXPANDED_CHARACTERS)
        fail(start, "Aliases expand the file past the limit of 16 million characters.");
      return anchor.value;
    }
    if (node.tag?.startsWith("!")) fail(start, `YAML drops the ! that starts this value. ${quotingFix(text, start)}`);
    const sizeBefore = size++;
    const value = isMap(node)
      ? mapping(node, path)
      : isSeq(node)
        ? node.items.map((item) => convert(item, path))
        : scalar(node, path);
    if (node.anchor) anchors.set(node.anchor, { value, size: size - sizeBefore });
    return value;
  }

  function scalar({ source, type, range }: Extract<ParsedNode, { value: unknown }>, path: string): string | null {
    size += source.length;
    if (type !== "PLAIN") return source;
    if (isCutByComment(text, path, source, range[1])) {
      fail(
        range[0],
        `YAML reads all from the # on as a comment (if it is one, put a space after the #). ${quotingFix(text, range[1])}`,
      );
    }
    return /^(|~|null)$/.test(source) ? null : source;
  }

  function mapping(node: YAMLMap.Parsed, path: string): object {
    const own: Record<string, unknown> = {};
    const merged: unknown[] = [];
    for (const { key, value } of node.items) {
      const start = key?.range[0] ?? node.range[0];
      if (!isScalar(key) || key.source === "__proto__") fail(start, `This cannot be a key. ${quotingFix(text, start)}`);
      const name = key.source;
      size += name.length;
      if (/^\s/.test(name)) fail(start, "This line is indented with a special space. Type plain spaces instead.");
      if (Object.hasOwn(own, name)) fail(start, `"${oneLine(name, 60)}" is here twice. Rename or remove one.`);
      if (name !== "<<") own[name] = convert(value, `${path}.${name}`);
      else
        for (const one of [convert(value, path)].flat())
          merged.push(isMapping(one) ? one : fail(start, "<< takes the alias of a mapping, as in <<: *defaults."));
    }
    return merged.length === 0
      ? own
      : Object.assign(
          merged.reduceRight<object>((all, one) => Object.assign(all, one), {}),
          own,
        );
  }

  return convert(root, "");
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function offsetOf(root: ParsedNode | null, path: Path): number {
  let node: unknown = root;
  let offset = root?.range[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.source === step) : undefined;
    const found = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(found)) continue;
    offset = found.range?.[0] ?? offset;
    node = pair ? pair.value : found;
  }
  return offset;
}
