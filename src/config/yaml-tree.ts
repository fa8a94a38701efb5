import { Composer, type CST, type Document, isMap, isScalar, Lexer, type ParsedNode, Parser, type YAMLMap } from "yaml";
import { syntaxAdvice } from "./yaml-advice.ts";

const MAX_DEPTH = 32;
const MAX_TOKENS = 2_000_000;
const BATCH_ENTRIES = 50;

export type Fail = (offset: number, message: string) => never;

/**
 * Parses one YAML document. It drives the library's parser by hand for two reasons: to stop at a limit before the
 * composer's recursion kills the process, and to compose a long list of jobs in batches, so that its tokens die young.
 */
export function parseTree(text: string, fail: Fail): ParsedNode | null {
  /** The entries composed ahead of their mapping, by its offset. */
  const ahead = new Map<number, YAMLMap.Parsed["items"]>();

  function compose(tokens: Iterable<CST.Token>): Document.Parsed[] {
    const documents = [];
    // The library's own search for repeated keys is quadratic.
    for (const document of new Composer({ schema: "failsafe", uniqueKeys: false }).compose(tokens)) {
      if (document.errors[0]) fail(...syntaxAdvice(text, document.errors[0]));
      if (documents.push(document) === 2) break;
    }
    return documents;
  }

  function composeAhead(map: CST.BlockMap): void {
    // The parser still looks at the last two entries.
    const value = { ...map, items: map.items.splice(0, map.items.length - 2) };
    const batch = compose([{ type: "document", offset: map.offset, start: [], value }])[0]?.contents;
    const entries = ahead.get(map.offset) ?? [];
    if (isMap(batch)) entries.push(...batch.items);
    ahead.set(map.offset, entries);
  }

  function* tokens(): Generator<CST.Token> {
    const parser = new Parser();
    let count = 0;
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      const { stack, offset } = parser;
      if (stack.length > MAX_DEPTH) fail(offset, `It nests deeper than the limit of ${MAX_DEPTH} levels.`);
      if (++count > MAX_TOKENS) fail(offset, "The file passes the limit of 2 million YAML tokens here.");
      const section = stack[2];
      if (section?.type === "block-map" && section.items.length > BATCH_ENTRIES) composeAhead(section);
    }
    yield* parser.end();
  }

  const [first, second] = compose(tokens());
  if (second && !(isScalar(second.contents) && second.contents.source === "")) {
    fail(second.range[0], 'A second document starts here. Remove the "---".');
  }
  const root = first?.contents ?? null;
  for (const { value } of isMap(root) ? root.items : []) {
    if (isMap(value)) value.items = [...(ahead.get(value.range[0]) ?? []), ...value.items];
  }
  return root;
}
