import { type CheerioAPI, load } from "cheerio";
import { adapter } from "parse5-htmlparser2-tree-adapter";
import { errorMessage, UserError } from "../core/errors.ts";
import { absoluteLink, formatOf, textOf, tidyLines } from "./content.ts";
import type { WebResponse } from "./exchange.ts";

type Node = ReturnType<CheerioAPI["root"]>[number]["children"][number];

/** Parsing takes time in proportion to a page's size times its depth. */
const MAX_DEPTH = 2000;

const names = (list: string) => new Set(list.split(" "));
const UNSEEN = names("head script style noscript template svg iframe");
const BLOCKS = names(
  "address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form " +
    "h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tr ul",
);
/** Set apart on the screen with no space in the source. `12<sup>99</sup>` is not 1299. */
const SPACED = names("td th button label sup");

interface Style {
  xml: boolean;
  /** With it, each link is followed by its address. */
  linkBase?: string;
}

/** The text of a page or of what `select` matches in it, a line for each block, and the language it declares. */
export function readMarkup(response: WebResponse, { select, links }: { select?: string; links?: boolean }) {
  const style = { xml: formatOf(response) === "xml", linkBase: links ? response.url : undefined };
  const $ = load(textOf(response), style.xml ? { xml: true } : { treeAdapter: depthLimitedAdapter() });
  const pieces: string[] = [];
  for (const root of select ? outermost($, select) : $.root().children()) {
    const before = pieces.length;
    for (const child of root.children) collect(child, style, root.name === "pre", pieces);
    // A price is often in a meta or input element, which has no text.
    if (pieces.length === before) pieces.push(root.attribs.content ?? root.attribs.value ?? root.attribs.alt ?? "");
    pieces.push("\n");
  }
  return { lines: tidyLines(pieces.join("")), language: $("html").attr("lang") };
}

function depthLimitedAdapter(): typeof adapter {
  let depth = 0;
  return {
    ...adapter,
    onItemPop: () => depth--,
    onItemPush() {
      if (++depth > MAX_DEPTH) throw new UserError(`The page nests its elements more than ${MAX_DEPTH} deep.`);
    },
  };
}

/** A match inside another match is already part of its text. */
function outermost($: CheerioAPI, select: string) {
  try {
    const matches = new Set($.root().find(select));
    const all: ReadonlySet<Node> = matches;
    const isInside = ({ parent }: Node): boolean => parent !== null && (all.has(parent) || isInside(parent));
    return [...matches].filter((match) => !isInside(match));
  } catch (error) {
    throw new UserError(`select: "${select}" is not a CSS selector (${errorMessage(error).trim()}).`);
  }
}

function collect(node: Node, style: Style, preformatted: boolean, pieces: string[]): void {
  if (node.type === "text") pieces.push(preformatted ? node.data : node.data.replace(/\s+/g, " "));
  if (!("children" in node)) return;
  const name = "name" in node ? node.name : "";
  if (!style.xml && UNSEEN.has(name)) return;
  const edge = style.xml || BLOCKS.has(name) ? "\n" : SPACED.has(name) ? " " : "";
  pieces.push(edge);
  for (const child of node.children) collect(child, style, preformatted || name === "pre", pieces);
  const link = style.linkBase && "attribs" in node && absoluteLink(node.attribs.href, style.linkBase);
  pieces.push(link ? ` <${link}>${edge}` : edge);
}
