import { absoluteLink, EMPTY_CELL, formatOf, textOf, tidyLine, withoutTracking } from "./content.ts";
import type { WebResponse } from "./exchange.ts";
import { parseHtml } from "./parse-html.ts";
import { names } from "./parse-quickly.ts";
import { parseXml } from "./parse-xml.ts";
import { type Element, findOutermost } from "./tree.ts";

const UNSEEN = names("head script style noscript template svg iframe");
const BLOCKS = names(
  "address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form " +
    "h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tr ul",
);
/** A browser sets these apart with no space in the source: `12<sup>99</sup>` is not 1299. */
const SPACED = names("td th button label sup");

export interface MarkupOptions {
  select?: string;
  encoding?: string;
  /** Follow every link with its address. A link that is itself selected always gets it. */
  links?: boolean;
  /** Put a space between digits in different elements, which are often a price and its cents. */
  splitDigits?: boolean;
}

/** Reads a page, or what `select` matches in it, as a line of text for each block. */
export function readMarkup(response: WebResponse, options: MarkupOptions) {
  const { root, xml, roots } = openPage(response, options);
  const html = root.elements().find(({ name }) => name === "html");
  const head = html?.elements()[0]?.elements() ?? [];
  const base = absoluteLink(head.find(({ name }) => name === "base")?.attribs.href, response.url) ?? response.url;
  const writer = new TextWriter({ ...options, xml, base });
  let forMachines = true;
  for (const element of roots) {
    const { content, value, alt, href, src } = element.attribs;
    const hasText = writer.writeInside(element, element.name === "pre");
    // A price is often in a meta or input element, which has no text.
    if (!hasText) writer.write(content ?? value ?? alt ?? "", true);
    forMachines &&= !hasText && (content ?? value) !== undefined;
    if (options.select) writer.writeLink(href ?? (hasText ? undefined : src));
    writer.endLine();
  }
  return { lines: writer.lines, language: html?.attribs.lang, forMachines };
}

/** The text inside each element that `select` matches, exactly as written. It is how a script's JSON is read. */
export function readEmbedded(response: WebResponse, options: MarkupOptions): string[] {
  const texts = openPage(response, options).roots.map((element) => {
    return element.content().trim() || (element.attribs.content ?? element.attribs.value ?? "");
  });
  return texts.filter(Boolean);
}

/** The text of a piece of HTML, on one line. */
export function withoutMarkup(html: string): string {
  if (!/[<&]/.test(html)) return tidyLine(html);
  const writer = new TextWriter({ xml: false, base: "" });
  writer.writeInside(parseHtml(`<body>${html}`), false);
  writer.endLine();
  return writer.lines.join(" ");
}

function openPage(response: WebResponse, { select, encoding }: MarkupOptions) {
  const xml = formatOf(response) === "xml";
  const text = textOf(response, encoding);
  const root = xml ? parseXml(text).root : parseHtml(text);
  return { root, xml, roots: select ? findOutermost(root, select, xml) : root.elements() };
}

type Style = MarkupOptions & { xml: boolean; base: string };

class TextWriter {
  readonly lines: string[] = [];
  readonly #style: Style;
  /** The elements that come later, with the next one on top. One stack spares each element a list of its children. */
  readonly #unwritten: Element[] = [];
  #line = "";
  #endsInDigit = false;

  constructor(style: Style) {
    this.#style = style;
  }

  /** Returns whether the element had any text. */
  writeInside(element: Element, preformatted: boolean): boolean {
    let hasText = this.write(element.text, preformatted);
    const unwritten = this.#unwritten;
    const outer = unwritten.length;
    for (let child = element.last; child; child = child.prev) unwritten.push(child);
    while (unwritten.length > outer) {
      const child = unwritten.pop() as Element;
      if (this.#style.xml || !UNSEEN.has(child.name)) hasText = this.#writeElement(child, preformatted) || hasText;
      hasText = this.write(child.tail, preformatted) || hasText;
    }
    return hasText;
  }

  #writeElement(element: Element, preformatted: boolean): boolean {
    const { name } = element;
    const endsLine = this.#style.xml || BLOCKS.has(name);
    const edge = !endsLine && SPACED.has(name) ? " " : "";
    if (endsLine) this.endLine();
    this.#line += edge;
    const hasText = this.writeInside(element, preformatted || name === "pre");
    if (!hasText && name === "td") this.#line += EMPTY_CELL;
    if (this.#style.links) this.writeLink(element.attribs.href);
    this.#line += edge;
    if (endsLine) this.endLine();
    return hasText;
  }

  write(text: string, preformatted: boolean): boolean {
    if (!text) return false;
    if (this.#style.splitDigits) {
      if (this.#endsInDigit && /^\d/.test(text)) this.#line += " ";
      this.#endsInDigit = /\d$/.test(text);
    }
    const hasText = /\S/.test(text);
    // The indentation between two blocks would only have to be trimmed off again.
    if (!hasText && !this.#line) return false;
    if (!preformatted) this.#line += text;
    else {
      for (const [index, part] of text.split(/[\r\n]/).entries()) {
        if (index > 0) this.endLine();
        this.#line += part;
      }
    }
    return hasText;
  }

  writeLink(href: string | undefined): void {
    const link = absoluteLink(href, this.#style.base);
    if (link) this.#line += ` <${withoutTracking(link)}>`;
  }

  endLine(): void {
    if (!this.#line) return;
    const line = tidyLine(this.#line);
    this.#line = "";
    if (HAS_TEXT.test(line)) this.lines.push(line);
  }
}

const HAS_TEXT = new RegExp(`[^ ${EMPTY_CELL}]`);
