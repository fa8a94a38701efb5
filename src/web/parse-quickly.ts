import { Tokenizer, type TokenizerCallbacks } from "htmlparser2";
import { checkDepth, Element, NO_ATTRIBUTES } from "./tree.ts";

export const names = (list: string) => new Set(list.split(" "));

const VOID = names("area base br col embed hr img input link meta param source track wbr");
const IN_HEAD = names("base link meta title style script noscript");
/** A browser takes what is inside these as plain text. */
const RAW = names("noscript iframe");
const HEADINGS = names("h1 h2 h3 h4 h5 h6");
const ENDS_PARAGRAPH = names(
  "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer form " +
    "h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre search section summary table ul",
);
/** A browser ends an open one of these when another starts. */
const NEVER_NESTED = names("a button form select option optgroup");
/** These have rules of their own, and are rare enough to leave to the full parser. */
const RARE = names(
  "template frameset frame math plaintext xmp listing noembed noframes image nobr rb rp rt rtc basefont bgsound keygen",
);
const IN_SVG = names(
  "svg g path circle rect line polygon polyline ellipse use defs symbol mask stop filter text tspan title desc style",
);
/** For each element whose end tag may be left out, the start tags that end it. */
const ENDED_BY = new Map([
  [
    "p",
    names("address article aside blockquote dd div dl dt footer form h1 h2 h3 h4 h5 h6 hr li ol p pre td th tr ul"),
  ],
  ["li", names("li")],
  ["dd", names("dd dt")],
  ["dt", names("dd dt")],
  ["option", names("option optgroup")],
  ["td", names("td th tr tbody tfoot")],
  ["th", names("td th tr tbody tfoot")],
  ["tr", names("tr tbody tfoot")],
  ["thead", names("tbody tfoot")],
  ["tbody", names("tbody tfoot")],
]);
/** Each of these elements holds only the listed children, which can stand nowhere else. */
const PARTS = new Map([
  ["table", names("caption colgroup thead tbody tfoot")],
  ["colgroup", names("col")],
  ["thead", names("tr")],
  ["tbody", names("tr")],
  ["tfoot", names("tr")],
  ["tr", names("td th")],
  ["select", names("option optgroup")],
  ["optgroup", names("option")],
  ["option", new Set<string>()],
]);
const IS_PART = new Set([...PARTS.values()].flatMap((parts) => [...parts]));
const LIST_OF = new Map([
  ["li", names("ul ol menu")],
  ["dd", names("dl")],
  ["dt", names("dl")],
]);

class NeedsRepair extends Error {}

/**
 * Builds the tree of a page whose markup is in order, as most is. Returns nothing for a page that a browser would
 * have to repair, such as one with a `<b>` left open or text between the rows of a table.
 */
export function parseQuickly(html: string): Element | undefined {
  const builder = new Builder(html);
  try {
    const tokenizer = new Tokenizer({}, builder);
    tokenizer.write(html);
    tokenizer.end();
    return builder.root;
  } catch (error) {
    if (error instanceof NeedsRepair) return undefined;
    throw error;
  }
}

function expect(inOrder: unknown): void {
  if (!inOrder) throw new NeedsRepair();
}

class Builder implements TokenizerCallbacks {
  readonly root = new Element("");
  readonly #source: string;
  readonly #html = this.root.append(new Element("html"));
  readonly #head = this.#html.append(new Element("head"));
  readonly #body = this.#html.append(new Element("body"));
  #current = this.#head;
  #depth = 0;
  /** How many elements of each name are open. */
  readonly #open = new Map<string, number>();
  #inSvg = false;
  /** Where the content of the open RAW element starts. */
  #rawFrom: number | undefined;
  #tag = "";
  #attributes = NO_ATTRIBUTES;
  #attribute = "";
  #value = "";

  constructor(source: string) {
    this.#source = source;
  }

  #start(end: number, selfClosing: boolean): void {
    const name = this.#tag;
    if (this.#rawFrom !== undefined) return;
    if (this.#inSvg || name === "svg") {
      expect(IN_SVG.has(name));
      if (!this.#inSvg) this.#makeRoomFor(name);
      this.#push(name, this.#attributes);
      if (selfClosing) this.#pop();
    } else if (name === "html" || name === "head" || name === "body") {
      expect(this.#current === this.#head);
      const element = name === "html" ? this.#html : name === "head" ? this.#head : this.#body;
      element.attribs = { ...this.#attributes, ...element.attribs };
      if (name === "body") this.#current = element;
    } else {
      expect(!RARE.has(name) && (!selfClosing || VOID.has(name)));
      this.#makeRoomFor(name);
      if (VOID.has(name)) this.#current.append(new Element(name, this.#attributes));
      else this.#push(name, this.#attributes);
      if (RAW.has(name)) this.#rawFrom = end + 1;
    }
  }

  /** Ends and starts the elements whose tags may be left out, and checks that `name` can stand where that leads. */
  #makeRoomFor(name: string): void {
    if (this.#current === this.#head && !IN_HEAD.has(name)) this.#current = this.#body;
    while (ENDED_BY.get(this.#current.name)?.has(name)) this.#pop();
    if (name === "tr" && this.#current.name === "table") this.#push("tbody", NO_ATTRIBUTES);
    const parent = this.#current.name;
    expect(PARTS.get(parent)?.has(name) ?? !IS_PART.has(name));
    expect(LIST_OF.get(name)?.has(parent) ?? true);
    expect(!(ENDS_PARAGRAPH.has(name) && this.#open.get("p")));
    expect(!(NEVER_NESTED.has(name) && this.#open.get(name)));
    expect(!(HEADINGS.has(name) && HEADINGS.has(parent)));
  }

  #push(name: string, attributes: Record<string, string>): void {
    this.#current = this.#current.append(new Element(name, attributes));
    this.#count(name, 1);
    checkDepth(this.#depth);
  }

  #pop(): void {
    this.#count(this.#current.name, -1);
    this.#current = this.#current.parent ?? this.#body;
  }

  #count(name: string, step: number): void {
    const count = (this.#open.get(name) ?? 0) + step;
    this.#open.set(name, count);
    this.#depth += step;
    if (name === "svg") this.#inSvg = count > 0;
  }

  #addText(text: string): void {
    if (this.#rawFrom !== undefined) return;
    const takesNoText = this.#current === this.#head || (PARTS.has(this.#current.name) && !this.#open.get("select"));
    if (takesNoText && /[^ \t\r\n\f]/.test(text)) {
      expect(this.#current === this.#head);
      this.#current = this.#body;
    }
    this.#current.addText(text);
  }

  onclosetag(start: number, end: number): void {
    const name = this.#source.slice(start, end).toLowerCase();
    if (this.#rawFrom !== undefined) {
      if (name !== this.#current.name) return;
      this.#current.text = this.#source.slice(this.#rawFrom, start - "</".length);
      this.#rawFrom = undefined;
    }
    if (name !== this.#current.name || this.#depth === 0) {
      if (name === "head" || name === "body" || name === "html") {
        if (name !== "head" && this.#current === this.#head) this.#current = this.#body;
        return;
      }
      expect(this.#open.get(name));
      while (this.#current.name !== name) {
        // Only the end of a block or of a table's part also ends the paragraphs, items and cells inside it.
        expect(ENDED_BY.has(this.#current.name) && name !== "form");
        expect(ENDS_PARAGRAPH.has(name) || IS_PART.has(name) || name === "select");
        this.#pop();
      }
    }
    this.#pop();
  }

  onopentagname(start: number, end: number): void {
    this.#tag = this.#source.slice(start, end).toLowerCase();
    this.#attributes = NO_ATTRIBUTES;
  }
  onopentagend(end: number): void {
    this.#start(end, false);
  }
  onselfclosingtag(end: number): void {
    this.#start(end, true);
  }
  onattribname(start: number, end: number): void {
    this.#attribute = this.#source.slice(start, end).toLowerCase();
    this.#value = "";
  }
  onattribdata(start: number, end: number): void {
    this.#value += this.#source.slice(start, end);
  }
  onattribentity(codePoint: number): void {
    this.#value += String.fromCodePoint(codePoint);
  }
  onattribend(): void {
    if (this.#attributes === NO_ATTRIBUTES) this.#attributes = {};
    this.#attributes[this.#attribute] ??= this.#value;
  }
  ontext(start: number, end: number): void {
    const text = this.#source.slice(start, end);
    // The tokenizer leaves the entities of a textarea undecoded.
    expect(!(this.#current.name === "textarea" && text.includes("&")));
    this.#addText(text);
  }
  ontextentity(codePoint: number): void {
    this.#addText(String.fromCodePoint(codePoint));
  }
  oncdata(): void {
    expect(false);
  }
  onend(): void {
    // A page that ends inside a tag, a script or a RAW element is left to the full parser.
    expect(
      this.#rawFrom === undefined && !IN_HEAD.has(this.#current.name) && !/<[^>]*$/.test(this.#source.slice(-500)),
    );
  }
  oncomment(): void {}
  ondeclaration(): void {}
  onprocessinginstruction(): void {}
}
