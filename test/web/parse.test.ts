import fc from "fast-check";
import { parse } from "parse5";
import { expect, test } from "vitest";
import { readMarkup } from "../../src/web/html.ts";
import { parseLikeBrowser } from "../../src/web/parse-html.ts";
import { parseQuickly } from "../../src/web/parse-quickly.ts";
import { candidatesFor } from "../../src/web/selector-candidates.ts";

/** Writes either kind of tree as markup. White space between blocks is nobody's concern, so all of it is left out. */
function outline(node) {
  if (typeof node === "string" || node.nodeName === "#text") return (node.value ?? node).replace(/\s/g, "");
  if (node.nodeName === "#comment" || node.nodeName === "#documentType") return "";
  const children = node.childNodes ?? [node.text, ...node.elements().flatMap((child) => [child, child.tail])];
  const id = node.attribs?.id ?? node.attrs?.find(({ name }) => name === "id")?.value ?? "";
  return `<${node.name ?? node.tagName ?? ""}${id}>${children.map(outline).join("")}</>`;
}

const tag = fc.constantFrom(
  ..."p div span b a ul li dl dd dt table tbody thead tr td th caption h1 h2 form button select option br img".split(
    " ",
  ),
  ..."svg path title script noscript iframe template textarea pre meta html head body hr input section".split(" "),
);
const { markup } = fc.letrec((tie) => ({
  markup: fc.array(tie("piece"), { maxLength: 3 }).map((pieces) => pieces.join("")),
  piece: fc.oneof(
    { maxDepth: 4, depthSize: "xlarge" },
    fc.constantFrom(
      "x",
      " ",
      "&amp;y",
      "<!-- c -->",
      "a < b",
      "<3",
      "<!-->",
      "<!--<script>",
      "&copy=1",
      "<B ID=a/>",
      "<i x id = 'a>b' id=c>",
    ),
    fc.tuple(tag, tie("markup")).map(([name, inside]) => `<${name} id="&lt;">${inside}</${name}>`),
    fc
      .tuple(fc.constantFrom("<table><tr><td>", "<ul><li>", "<td>", "<tr>", "<li>", "<p>"), tie("markup"))
      .map((parts) => parts.join("")),
    fc.tuple(fc.constantFrom("<", "</"), tag, fc.constantFrom(">", ">", "/>")).map((parts) => parts.join("")),
  ),
}));

test("both parsers build the tree that the standard asks for", () => {
  let quick = 0;
  const property = fc.property(markup, markup, (one, other) => {
    const html = one + other;
    const standard = outline(parse(html));
    expect(outline(parseLikeBrowser(html))).toBe(standard);
    const tree = parseQuickly(html);
    if (tree) expect(outline(tree)).toBe(standard);
    if (tree) quick++;
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.PARSE_RUNS ?? 3000) });
  expect(quick).toBeGreaterThan(200);
});

test.each(["<b>1<p>2<i>3</i>4</b>5</p>", "<table>a<b>b<tr><td>c</table>d", "<a>1<div>2<a>3</div>4"])(
  "repairs %s",
  (html) => {
    expect(outline(parseLikeBrowser(html))).toBe(outline(parse(html)));
  },
);

test("an ordinary page needs no repair", () => {
  const html = `<!doctype html><html lang=en><head><title>T</title><script>a<b</script></head><body>
    <noscript><img src=x></noscript><svg><path d=""/></svg><ul><li>a<li><a href=/>b</a></ul>
    <table><tr><th>a<td>b<tr><td><p>c</table><select><option>a<option>b</select></body></html>`;
  expect(outline(parseQuickly(html))).toBe(outline(parse(html)));
});

test("a page that is not kept whole gives the same lines as its whole tree", () => {
  const selectors = [
    "b#a",
    "i[x]",
    "div > p",
    "[id='<']",
    "ul li",
    "table > tbody > tr",
    "body",
    "head title",
    "pre",
    "img",
  ];
  for (const selector of selectors) expect(candidatesFor(selector), selector).toBeDefined();
  const property = fc.property(markup, markup, fc.constantFrom(...selectors), (one, other, selector) => {
    const response = { url: "https://a.example/", status: 200, headers: {}, body: Buffer.from(one + other) };
    const linesOf = (select) => readMarkup(response, { select, encoding: "utf-8" }).lines;
    // A list of selectors always gets the whole tree.
    expect(linesOf(selector)).toEqual(linesOf(`${selector}, nothing`));
    expect(linesOf(undefined)).toEqual(linesOf("html, nothing"));
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test.each(["a, b", "li:nth-child(2)", "h2 + p", "> p", "p >", "*", ".a\\:b"])("%j needs the whole tree", (selector) => {
  expect(candidatesFor(selector)).toBeUndefined();
});
