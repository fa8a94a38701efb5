import { absoluteLink, EMPTY_CELL, tidyLine, withoutTracking } from "./content.ts";
import { names, type Visitor } from "./parse-quickly.ts";
import type { Element } from "./tree.ts";

const UNSEEN = names("head script style noscript template svg iframe");
const BLOCKS = names(
  "address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form " +
    "h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tr ul",
);
/** A browser sets these apart with no space in the source: `12<sup>99</sup>` is not 1299. */
const SPACED = names("td th button label sup");

const HAS_TEXT = new RegExp(`[^ ${EMPTY_CELL}]`);

interface Style {
  /** Every element is a line of its own, and none is hidden. */
  xml?: boolean;
  /** Where relative links start. */
  base?: string;
  links?: boolean;
  splitDigits?: boolean;
}

/** Writes the text that a browser shows, as a line for each block. It can follow a parser or walk a tree. */
export class TextWriter implements Visitor {
  readonly lines: string[] = [];
  readonly #style: Style;
  #line = "";
  #endsInDigit = false;
  /** How many of the open elements are unseen or inside an unseen one, and how many are `pre`. */
  #unseenDepth = 0;
  #preDepth = 0;
  /** How many pieces of text have been written, and what that number was when each open cell started. */
  #pieces = 0;
  readonly #piecesBeforeCell: number[] = [];

  constructor(style: Style = {}) {
    this.#style = style;
  }

  enter({ name }: Element): false {
    if (this.#unseenDepth > 0 || (!this.#style.xml && UNSEEN.has(name))) this.#unseenDepth++;
    else {
      this.#writeEdge(name);
      if (name === "pre") this.#preDepth++;
      if (name === "td") this.#piecesBeforeCell.push(this.#pieces);
    }
    return false;
  }

  leave(element: Element): void {
    const { name } = element;
    if (this.#unseenDepth > 0) this.#unseenDepth--;
    else {
      if (name === "pre") this.#preDepth--;
      if (name === "td" && this.#piecesBeforeCell.pop() === this.#pieces) this.#line += EMPTY_CELL;
      if (this.#style.links) this.writeLink(element.attribs.href);
      this.#writeEdge(name);
    }
  }

  text(text: string, keepsLines = this.#preDepth > 0): void {
    if (!text || this.#unseenDepth > 0) return;
    if (this.#style.splitDigits) {
      if (this.#endsInDigit && /^\d/.test(text)) this.#line += " ";
      this.#endsInDigit = /\d$/.test(text);
    }
    if (/\S/.test(text)) this.#pieces++;
    // The indentation between two blocks would only have to be trimmed off again.
    else if (!this.#line) return;
    if (!keepsLines) this.#line += text;
    else {
      for (const [index, part] of text.split(/[\r\n]/).entries()) {
        if (index > 0) this.endLine();
        this.#line += part;
      }
    }
  }

  /** Writes all that is inside an element of a tree, and returns whether that held any text. */
  writeInside(element: Element): boolean {
    const piecesBefore = this.#pieces;
    this.#preDepth = Number(element.name === "pre");
    this.#walk(element);
    return this.#pieces > piecesBefore;
  }

  #walk(element: Element): void {
    this.text(element.text);
    if (!element.last) return;
    for (const child of element.elements()) {
      this.enter(child);
      this.#walk(child);
      this.leave(child);
      this.text(child.tail);
    }
  }

  #writeEdge(name: string): void {
    if (this.#style.xml || BLOCKS.has(name)) this.endLine();
    else if (SPACED.has(name)) this.#line += " ";
  }

  writeLink(href: string | undefined): void {
    const link = absoluteLink(href, this.#style.base ?? "");
    if (link) this.#line += ` <${withoutTracking(link)}>`;
  }

  endLine(): void {
    if (!this.#line) return;
    const line = tidyLine(this.#line);
    this.#line = "";
    if (HAS_TEXT.test(line)) this.lines.push(line);
  }
}
