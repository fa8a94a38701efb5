import { decodeHTMLStrict } from "entities";
import { UserError } from "../../core/errors.ts";
import { absoluteLink, textOf, tidyLine } from "../../web/content.ts";
import type { WebResponse } from "../../web/exchange.ts";
import { withoutMarkup } from "../../web/html.ts";
import { parseHtml } from "../../web/parse-html.ts";
import { parseXml } from "../../web/parse-xml.ts";
import type { Element } from "../../web/tree.ts";
import { formerKey, formerKeysOf } from "./upgrade.ts";

/** An entry as a feed reader shows it. A field that the feed does not give is empty. */
export interface Entry {
  id: string;
  title: string;
  /** The title with no byte lost, where some could not be read. */
  exactTitle?: string;
  link: string;
  /** When it was published, or else last updated, as the feed writes it. */
  date: string;
  summary: string;
  /** What version 0.1 knew the entry by. */
  formerKeys(): string[];
}

/** How much of an entry's text is read. Whole articles would take most of a check's time, and are never shown. */
const SUMMARY_LENGTH = 4000;
/** Feeds choose their own prefixes, so a namespace is told by its address. */
const NAMESPACES: [RegExp, string][] = [
  [/w3\.org\/2005\/atom|purl\.org\/atom/i, "atom"],
  [/purl\.org\/dc\//, "dc"],
  [/modules\/content/, "content"],
  [/search\.yahoo\.com\/mrss/, "media"],
  [/itunes\.com/, "itunes"],
  [/feedburner/, "feedburner"],
  [/purl\.org\/rss\/1\.0\/?$|netscape\.com|userland\.com/, ""],
];
/** RSS does not say whether a title is HTML. One about `<div>` or `vector<int>` is not, and one with `<b>…</b>` is. */
const MARKUP =
  /<(a|b|i|u|p|em|strong|span|font|div|code|cite|su[bp]|small|h\d)\b[^<>]*>.*<\/\1>|<br ?\/?>|<img [^<>]*>/is;

/** A `<` that starts no tag, as in "I <3 you". CDATA is matched so that it is passed over. */
const BARE_LESS_THAN = /<!\[CDATA\[.*?(?:\]\]>|$)|<(?![\p{L}_/!?])/gsu;

const notAFeed = () => new UserError("The page is not an RSS, Atom or JSON feed.");
const cutOff = (where: string) => new UserError(`The feed is cut off: it ends inside ${where}.`);

/** The entries of an RSS, Atom or JSON feed of any version. Faults that feed readers forgive are forgiven. */
export function readFeed(response: WebResponse, encoding?: string): Entry[] {
  // XML forbids these control characters, and feeds have them all the same.
  const text = textOf(response, encoding).replace(/[^\P{Cc}\t\n\r\x80-\x9f]/gu, "");
  return /^\s*\{/.test(text) ? readJsonFeed(text, response.url) : readXmlFeed(text, response.url);
}

function readXmlFeed(text: string, url: string): Entry[] {
  // Feeds use HTML's entities without declaring them.
  const { root, unclosed } = parseXml(
    text.replace(BARE_LESS_THAN, (found) => (found === "<" ? "&lt;" : found)),
    decodeHTMLStrict,
  );
  const [feed] = findAll(root, /^(rss|rdf|feed|channel)$/);
  if (!feed) throw notAFeed();
  const channel = findAll(feed, /^channel$/)[0] ?? feed;
  const onlyLastTagIsMissing = /<\/(channel>\s*(<\/?\w*)?|feed|rdf:rdf)\s*$/i.test(text.slice(-200));
  if (unclosed.includes(feed.name) && !onlyLastTagIsMissing) throw cutOff(`<${unclosed.at(-1)}>`);
  // A feed that is served from another host, such as FeedBurner, means its links to start from its own site.
  const site = linkOf(fieldsOf(channel), url);
  const base = site && new URL(site).host !== new URL(url).host ? site : url;
  return findAll(feed, /^(item|entry)$/).map((item) => {
    const fields = fieldsOf(item);
    const first = (names: string, read: (element: Element) => string | undefined) => firstOf(fields, names, read);
    const id = first("guid id atom:id dc:identifier", plainText) || (item.attribs["rdf:about"] ?? "");
    const link =
      linkOf(fields, base) ||
      first("guid id atom:id", (guid) => (isPermalink(guid) ? resolve(guid, plainText(guid), base) : "")) ||
      first("enclosure media:content link atom:link", (media) => resolve(media, mediaOf(media), base)) ||
      (/^https?:/.test(item.attribs["rdf:about"] ?? "") ? id : "");
    return {
      id,
      link,
      title: first("title atom:title dc:title media:title itunes:title", titleOf),
      date: first("pubdate published atom:published atom:issued dc:date updated atom:updated atom:modified", plainText),
      summary: first(
        "description summary atom:summary content:encoded content atom:content dc:description itunes:summary media:description",
        (element) => shownText(element, nameOf(element).startsWith("atom:") ? "text" : "html"),
      ),
      formerKeys: () => formerKeysOf(item, (html) => parseHtml(`<body>${html}`).content()),
    };
  });
}

/** The elements under `parent` that have one of these local names. One that was left open can hold the next. */
function findAll(parent: Element, names: RegExp, found: Element[] = []): Element[] {
  for (const child of parent.elements()) {
    const matches = names.test(nameOf(child).replace(/^(atom|rdf):/, ""));
    if (matches) found.push(child);
    if (child.last && (matches || !names.test(parent.name))) findAll(child, names, found);
  }
  return found;
}

/** An element's name in lower case, with the usual prefix of its namespace. */
function nameOf(element: Element): string {
  const colon = element.name.indexOf(":");
  const written = element.name.slice(0, Math.max(colon, 0));
  const declaration = written ? `xmlns:${written}` : "xmlns";
  let owner: Element | null = element;
  while (owner && owner.attribs[declaration] === undefined) owner = owner.parent;
  const address = owner?.attribs[declaration];
  const known = address ? NAMESPACES.find(([pattern]) => pattern.test(address))?.[1] : undefined;
  const prefix = known ?? (address?.includes("rdf-syntax") ? "rdf" : written.toLowerCase());
  const local = element.name.slice(colon + 1).toLowerCase();
  return prefix ? `${prefix}:${local}` : local;
}

type Fields = Map<string, Element[]>;

function fieldsOf(parent: Element, fields: Fields = new Map()): Fields {
  for (const child of parent.elements()) {
    const name = nameOf(child);
    if (name === "media:group") fieldsOf(child, fields);
    else if (!fields.get(name)?.push(child)) fields.set(name, [child]);
  }
  return fields;
}

/** The first value that `read` finds in the fields with these names, which are in order of preference. */
function firstOf(fields: Fields, names: string, read: (element: Element) => string | undefined): string {
  for (const name of names.split(" ")) {
    for (const element of fields.get(name) ?? []) {
      const value = read(element);
      if (value) return value;
    }
  }
  return "";
}

function plainText(element: Element): string {
  return tidyLine(element.content());
}

function titleOf(element: Element): string {
  const isAtom = nameOf(element).startsWith("atom:") || element.parent?.name === "entry";
  if (isAtom || element.attribs.type || element.last) return shownText(element, "text");
  const text = plainText(element);
  return MARKUP.test(text.slice(0, SUMMARY_LENGTH)) ? withoutMarkup(text) : tidyLine(decodeHTMLStrict(text));
}

/** Atom says in `type` whether a text is plain, escaped HTML or XHTML. Its version 0.3 also has `mode`. */
function shownText(element: Element, usualType: string): string {
  const { type = usualType, mode } = element.attribs;
  const inline = element.last || (type.includes("xhtml") && !mode && !MARKUP.test(element.text.slice(0, 500)));
  if (inline) return withoutMarkup(toHtml(element).slice(0, SUMMARY_LENGTH));
  const text = mode === "base64" ? Buffer.from(element.text, "base64").toString() : element.text;
  const start = text.trim().slice(0, SUMMARY_LENGTH);
  return type.includes("html") ? withoutMarkup(start) : tidyLine(start);
}

function toHtml(element: Element): string {
  const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return element.elements().reduce((html, child) => {
    const name = child.name.replace(/.*:/, "");
    return `${html}<${name}>${toHtml(child)}</${name}>${escaped(child.tail)}`;
  }, escaped(element.text));
}

/** The link to an entry's or a feed's own page. */
function linkOf(fields: Fields, base: string): string {
  const alternate = (types: RegExp) => (link: Element) => {
    const { rel, href, type = "text/html" } = link.attribs;
    const fits = (!rel || /alternate$/i.test(rel)) && types.test(type);
    return fits ? resolve(link, href ?? plainText(link), base) : "";
  };
  return (
    firstOf(fields, "feedburner:origlink link atom:link", alternate(/html/i)) ||
    firstOf(fields, "link atom:link", alternate(/./))
  );
}

function isPermalink(guid: Element): boolean {
  const denied = Object.entries(guid.attribs).some((pair) => /^ispermalink,false$/i.test(pair.join()));
  return !denied && /^https?:\/\//i.test(plainText(guid));
}

function mediaOf({ attribs: { url, href, rel = "" } }: Element): string | undefined {
  return url ?? (/^(self|edit|edit-media|replies|payment|license|hub)$/.test(rel) ? undefined : href);
}

/** Makes a link absolute under each `xml:base` above it. */
function resolve(element: Element, href: string | undefined, base: string): string | undefined {
  const baseOf = (inner: Element | null): string => {
    if (!inner) return base;
    const outer = baseOf(inner.parent);
    return absoluteLink(inner.attribs["xml:base"], outer) ?? outer;
  };
  // A link inside CDATA is often escaped as well.
  return absoluteLink(href?.replaceAll("&amp;", "&"), baseOf(element));
}

function readJsonFeed(text: string, url: string): Entry[] {
  const { items, version } = parseJsonFeed(text);
  if (!Array.isArray(items) && !String(version).includes("jsonfeed")) throw notAFeed();
  const objects = (Array.isArray(items) ? items : []).filter((item) => typeof item === "object" && item !== null);
  const entries = objects.map((item: Record<string, unknown>) => {
    const field = (value: unknown) => (typeof value === "string" || typeof value === "number" ? `${value}`.trim() : "");
    const start = (value: unknown) => tidyLine(field(value).slice(0, SUMMARY_LENGTH));
    const id = field(item.id);
    const attachment = Array.isArray(item.attachments) ? item.attachments[0]?.url : undefined;
    const links = [item.url, item.external_url, /^https?:/.test(id) && id, attachment];
    return {
      id,
      title: decodeHTMLStrict(start(item.title)),
      link: links.map((link) => absoluteLink(field(link), url)).find(Boolean) ?? "",
      date: field(item.date_published) || field(item.date_modified),
      summary: start(item.summary) || start(item.content_text) || withoutMarkup(start(item.content_html)),
      formerKeys: () => [formerKey(id, field(item.url), field(item.title) || field(item.content_text) || undefined)],
    };
  });
  // Many an API has `items` too. Its entries would all look alike, and no new one would be noticed.
  if (entries.length > 0 && entries.every(({ id, title, link, summary }) => !(id || title || link || summary))) {
    throw notAFeed();
  }
  return entries;
}

function parseJsonFeed(text: string): { items?: unknown; version?: unknown } {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/jsonfeed|"items"/.test(text)) throw notAFeed();
    const position = Number(/position (\d+)/.exec(String(error))?.[1] ?? text.length);
    if (position >= text.trimEnd().length) throw cutOff("its JSON");
    throw new UserError(`The feed's JSON is broken at character ${position + 1}.`);
  }
}
