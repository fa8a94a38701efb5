import { decodeHTML } from "entities/decode";
import { checkDepth, Element } from "./tree.ts";

export const names = (list: string) => new Set(list.split(" "));

const VOID = names("area base br col embed hr img input link meta param source track wbr");
const IN_HEAD = names("base link meta title style script noscript");
/** A browser takes what is inside these as plain text. */
const RAW = names("script style title textarea noscript iframe");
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

const SPACE = String.raw`[ \t\r\n\f]`;
const ATTRIBUTE = String.raw`${SPACE}+[^\s"'<>/=]+(?:${SPACE}*=${SPACE}*(?:"[^"]*"|'[^']*'|[^\s"'>][^\s>]*(?![^\s>])))?`;
/** A tag that is written in the usual way, a comment or the doctype. */
const MARKUP = new RegExp(
  String.raw`</?[a-z][\w:-]*(?:${ATTRIBUTE})*${SPACE}*/?>|<!--(?!-?>)[^]*?--!?>|<!doctype[^>]*>`,
  "iy",
);

/** The slash in `<a href=/news/>` belongs to the address, and does not close the tag. */
const SELF_CLOSING = new RegExp(`^(?:${ATTRIBUTE})*${SPACE}*/$`);

/**
 * Is told of a page's body while it is parsed. The tree then keeps only the head, and those elements that the visitor
 * asks for with all that is inside and above them. Keeping a whole tree costs several times as much as parsing.
 */
export interface Visitor {
  /** `attributes` are as they were written. Returns true to keep the element. */
  enter(element: Element, attributes: string): boolean;
  text?(text: string): void;
  leave?(element: Element): void;
}

class NeedsRepair extends Error {}

function expect(inOrder: unknown): asserts inOrder {
  if (!inOrder) throw new NeedsRepair();
}

/**
 * Builds the tree of a page whose markup is in order, as most is. It returns nothing for any other page, such as one
 * with a `<b>` left open or with text between the rows of a table, and so never has to know how browsers repair those.
 */
export function parseQuickly(html: string, visitor?: Visitor): Element | undefined {
  const builder = new Builder(visitor);
  try {
    for (let at = 0; at < html.length; ) at = readNext(html, at, builder);
    return builder.finish();
  } catch (error) {
    if (error instanceof NeedsRepair) return undefined;
    throw error;
  }
}

/** Reads the text or the markup that starts at `at`, and returns where it ends. */
function readNext(html: string, at: number, builder: Builder): number {
  if (html[at] !== "<" || html[at + 1] === " ") {
    const next = html.indexOf("<", at + 1);
    const end = next < 0 ? html.length : next;
    const text = html.slice(at, end);
    builder.addText(text.includes("&") ? decodeHTML(text) : text);
    return end;
  }
  MARKUP.lastIndex = at;
  // `exec` would hand over the tag's parts, but its arrays would be most of the memory that a page takes.
  expect(MARKUP.test(html));
  const end = MARKUP.lastIndex;
  if (html[at + 1] === "!") return end;
  const isEndTag = html[at + 1] === "/";
  const nameStart = at + (isEndTag ? 2 : 1);
  let nameEnd = nameStart + 1;
  while (isInName(html.charCodeAt(nameEnd))) nameEnd++;
  const tag = builder.tagOf(html.slice(nameStart, nameEnd));
  if (isEndTag) builder.end(tag);
  else builder.start(tag, html.slice(nameEnd, end - 1));
  if (isEndTag || !tag.rawEnd || builder.inSvg) return end;

  tag.rawEnd.lastIndex = end;
  const rawEnd = tag.rawEnd.exec(html)?.index;
  expect(rawEnd);
  const raw = html.slice(end, rawEnd);
  // After these two, a script does not end at the first end tag.
  expect(!(raw.includes("<!--") && /<script/i.test(raw)));
  builder.addText(tag.name === "title" || tag.name === "textarea" ? decodeHTML(raw) : raw);
  return rawEnd;
}

/** In a tag that fits `MARKUP`, the name ends at a space, a slash or the closing bracket. */
function isInName(code: number): boolean {
  return code > 0x20 && code !== 0x2f && code !== 0x3e;
}

/** The rules for one name, looked up once for a page, and how many elements of that name are open. */
function describeTag(name: string) {
  expect(!RARE.has(name));
  return {
    name,
    open: 0,
    isVoid: VOID.has(name),
    isPart: IS_PART.has(name),
    isHeading: HEADINGS.has(name),
    isImplied: name === "html" || name === "head" || name === "body",
    endsParagraph: ENDS_PARAGRAPH.has(name),
    neverNested: NEVER_NESTED.has(name),
    endedBy: ENDED_BY.get(name),
    parts: PARTS.get(name),
    lists: LIST_OF.get(name),
    rawEnd: RAW.has(name) ? new RegExp(`</${name}[ \\t\\r\\n\\f/>]`, "gi") : undefined,
  };
}

type Tag = ReturnType<typeof describeTag>;

class Builder {
  readonly #root = new Element("");
  readonly #html = this.#root.append(new Element("html"));
  readonly #head = this.#html.append(new Element("head"));
  readonly #body = this.#html.append(new Element("body"));
  readonly #tags = new Map<string, Tag>();
  readonly #paragraph = this.tagOf("p");
  readonly #svg = this.tagOf("svg");
  /** The innermost open element and its tag, and the tags of those around it. */
  #current = this.#head;
  #tag = this.tagOf("body");
  readonly #outer: Tag[] = [];
  #headEnded = false;
  readonly #visitor: Visitor | undefined;
  /** The open element that is kept whole, if there is one. */
  #kept: Element | undefined;

  constructor(visitor?: Visitor) {
    this.#visitor = visitor;
  }

  get inSvg(): boolean {
    return this.#svg.open > 0;
  }

  tagOf(written: string): Tag {
    let tag = this.#tags.get(written);
    if (!tag) {
      const name = written.toLowerCase();
      tag = name === written ? describeTag(name) : this.tagOf(name);
      this.#tags.set(written, tag);
    }
    return tag;
  }

  /** `rest` is what stands between the tag's name and its closing bracket. */
  start(tag: Tag, rest: string): void {
    const selfClosing = rest.endsWith("/") && SELF_CLOSING.test(rest);
    const attributes = selfClosing ? rest.slice(0, -1) : rest;
    if (this.inSvg || tag === this.#svg) {
      expect(IN_SVG.has(tag.name) && this.#tag.name !== "title" && this.#tag.name !== "desc");
      if (!this.inSvg) this.#makeRoomFor(tag);
      this.#push(tag, attributes);
      if (selfClosing) this.#pop();
    } else if (tag.isImplied) {
      expect(this.#current === this.#head && tag.open++ === 0);
      expect(tag.name !== "head" || !(this.#head.last || this.#headEnded));
      const element = tag.name === "html" ? this.#html : tag.name === "head" ? this.#head : this.#body;
      element.attribs = new Element("", attributes).attribs;
      if (element === this.#body) this.#current = element;
    } else {
      this.#makeRoomFor(tag);
      this.#push(tag, attributes);
      if (tag.isVoid) this.#pop();
    }
  }

  end(tag: Tag): void {
    if (tag.isImplied) {
      if (tag.name === "head") this.#headEnded = true;
      else if (this.#current === this.#head) this.#current = this.#body;
      return;
    }
    expect(tag.open > 0);
    while (this.#tag !== tag) {
      // Only the end of a block or of a table's part also ends the paragraphs, items and cells inside it.
      expect(this.#tag.endedBy && tag.name !== "form" && (tag.endsParagraph || tag.isPart || tag.name === "select"));
      this.#pop();
    }
    this.#pop();
  }

  addText(text: string): void {
    if ((this.#current === this.#head || this.#tag.parts) && /[^ \t\r\n\f]/.test(text)) {
      if (this.#current === this.#head) this.#current = this.#body;
      else expect(this.#tag.name === "option");
    }
    if (!this.#visitor || this.#kept || this.#current === this.#head) this.#current.addText(text);
    else this.#visitor.text?.(text);
  }

  /** Ends the elements that are still open, and returns the tree. */
  finish(): Element {
    while (this.#outer.length > 0) this.#pop();
    return this.#root;
  }

  /** Ends and starts the elements whose tags may be left out, and checks that `tag` can stand where that leads. */
  #makeRoomFor(tag: Tag): void {
    const { name } = tag;
    if (this.#current === this.#head && (!IN_HEAD.has(name) || (name === "noscript" && this.#headEnded))) {
      this.#current = this.#body;
    }
    while (this.#tag.endedBy?.has(name)) this.#pop();
    if (name === "tr" && this.#tag.name === "table") this.#push(this.tagOf("tbody"), "");
    const parent = this.#tag;
    expect(parent.parts?.has(name) ?? !tag.isPart);
    expect(tag.lists?.has(parent.name) ?? true);
    expect(!(tag.endsParagraph && this.#paragraph.open > 0));
    expect(!(tag.neverNested && tag.open > 0));
    expect(!(tag.isHeading && parent.isHeading));
  }

  #push(tag: Tag, attributes: string): void {
    checkDepth(this.#outer.push(this.#tag));
    const element = new Element(tag.name, attributes);
    if (!this.#kept && (this.#current === this.#head || (this.#visitor?.enter(element, attributes) ?? true)))
      this.#kept = element;
    this.#current = this.#current.append(element);
    this.#tag = tag;
    tag.open++;
  }

  #pop(): void {
    this.#tag.open--;
    this.#tag = this.#outer.pop() ?? this.#tag;
    const element = this.#current;
    this.#current = element.parent ?? this.#body;
    if (this.#kept === element) this.#kept = undefined;
    else if (!this.#kept) {
      this.#visitor?.leave?.(element);
      // It stays only as the way to something that is kept.
      if (!element.last) this.#current.last = element.prev;
    }
  }
}
