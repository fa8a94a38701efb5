import { sha256 } from "../../secrets/sha256.ts";
import { plainLine } from "../../web/content.ts";
import type { Element } from "../../web/tree.ts";

// Version 0.1 read pages a little differently. This file tells whether what it stored is what we read now, so that the
// first check after an upgrade posts real changes and no others.

/** A value that was masked then and is shown now is a price or a date, and no longer than this. */
const LONGEST_UNMASKED = 40;

/** Whether these lines are the text that version 0.1 stored. */
export function isFormerText(stored: string, lines: string[]): boolean {
  // It rounded long JSON numbers, and missed some declarations of an encoding.
  const garbled = stored.includes("\ufffd");
  const squeeze = (text: string) =>
    (garbled ? text.replace(/[^!-~]/g, "") : text).replace(/[\d.]{16,}/g, (long) => `${Number(long) || long}`);
  // It also masked some values that are shown now, so a mask stands for any short text.
  const now = squeeze(lines.map(plainLine).join("\n"));
  const [first = "", ...rest] = squeeze(stored.split("\n").map(plainLine).join("\n")).split("[masked]");
  if (rest.length === 0 || !now.startsWith(first)) return now === first;
  let position = first.length;
  for (const [index, part] of rest.entries()) {
    const found =
      index < rest.length - 1 ? now.indexOf(part, position) : now.endsWith(part) ? now.length - part.length : -1;
    if (found < position || found - position > LONGEST_UNMASKED) return false;
    position = found + part.length;
  }
  // A mask cannot stand for a whole new line.
  return lines.length <= stored.split("\n").length;
}

/** Whether version 0.1 got `stored` from this text, by taking its decimal mark for a thousands mark or the reverse. */
export function isFormerNumber(stored: number, text: string): boolean {
  const [, whole, three] = /(?<![\d.,])(\d{1,3})[.,](\d{3})(?!\d|[.,]\d)/.exec(text) ?? [];
  return stored === Number(`${whole}${three}`) || stored === Number(`${whole}.${three}`);
}

/** Version 0.1 knew an entry by its id, or else by its link and title as the feed writes them. */
export function formerKey(id: string | undefined, link: string | undefined, title: string | undefined): string {
  return sha256(id || JSON.stringify([link || null, title ?? null]), "base64url").slice(0, 16);
}

/** The keys that version 0.1 may have given an entry of an RSS, RDF or Atom feed. */
export function formerKeysOf(item: Element, textOfHtml: (html: string) => string): string[] {
  const named = (name: string) =>
    item.elements().filter((child) => child.name.toLowerCase().replace(/^(atom|a10):/, "") === name);
  const written = (name: string) => named(name).map((child) => markupOf(child).trim());
  const links = named("link").map((link) => link.attribs.href?.trim() ?? link.text.trim());
  const [title] = written("title");
  const titles = title ? [title, textOfHtml(title)] : [undefined, textOfHtml(written("description")[0] ?? "")];
  const ids = [...written("guid"), ...written("id")].filter(Boolean);
  return [
    ...ids.map((id) => formerKey(id, undefined, undefined)),
    ...[...links, undefined].flatMap((link) => titles.map((one) => formerKey(undefined, link, one))),
  ];
}

function markupOf(element: Element): string {
  return element.elements().reduce((markup, child) => {
    const attributes = Object.entries(child.attribs).map(([name, value]) => ` ${name}="${value}"`);
    return `${markup}<${child.name}${attributes.join("")}>${markupOf(child)}</${child.name}>${child.tail}`;
  }, element.text);
}
