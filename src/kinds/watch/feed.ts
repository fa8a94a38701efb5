import { load } from "cheerio/slim";
import { parseFeed } from "feedsmith";
import { UserError } from "../../core/errors.ts";
import { sha256 } from "../../secrets/sha256.ts";
import { absoluteLink, textOf, tidyLine } from "../../web/content.ts";
import type { WebResponse } from "../../web/exchange.ts";

export interface Entry {
  /** The same for as long as the feed lists the entry, also when its title is corrected if the feed gives ids. */
  id: string;
  title: string;
  link?: string;
}

/** The entries of an RSS, Atom or JSON feed, each once. */
export function readFeed(response: WebResponse): Entry[] {
  const entries = new Map<string, Entry>();
  for (const { id, title, link } of itemsOf(textOf(response))) {
    // A changelog or a status feed often gives every entry the same link.
    const identity = id || JSON.stringify([link, title]);
    const digest = sha256(identity, "base64url").slice(0, 16);
    entries.set(digest, {
      id: digest,
      title: tidyLine(title ?? "") || "Untitled",
      link: absoluteLink(link, response.url),
    });
  }
  return [...entries.values()];
}

function itemsOf(text: string): Partial<Entry>[] {
  const { format, feed } = parse(text);
  switch (format) {
    case "rss":
      return (feed.items ?? []).map(({ guid, title, description, link }) => ({
        id: guid?.value,
        title: title ?? withoutMarkup(description),
        link: link ?? (guid?.isPermaLink === false ? undefined : guid?.value?.match(/^https?:.*/)?.[0]),
      }));
    case "rdf":
      return (feed.items ?? []).map(({ title, link }) => ({ title, link }));
    case "atom":
      return (feed.entries ?? []).map(({ id, title, links }) => ({
        id,
        title: title?.type?.includes("html") ? withoutMarkup(title.value) : title?.value,
        link: links?.find(({ rel = "alternate" }) => rel === "alternate")?.href,
      }));
    case "json":
      return (feed.items ?? []).map(({ id, title, content_text, url }) => ({
        id,
        title: title ?? content_text,
        link: url,
      }));
  }
}

function withoutMarkup(html = ""): string {
  return load(html).text();
}

function parse(text: string) {
  try {
    return parseFeed(text);
  } catch {
    throw new UserError("The page is not an RSS, Atom or JSON feed.");
  }
}
