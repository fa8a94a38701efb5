// Reads a crontab as cron does. What each entry becomes is decided in import.ts.

export interface Entry {
  /** Counted from 1. */
  line: number;
  /** The line as it was written. */
  text: string;
  schedule: string;
  /** Only in a system crontab. */
  user?: string;
  command: string;
  /** The lines that follow a bare `%`, which cron gives to the command as its standard input. */
  input?: string[];
  /** The `-n` flag of cronie and the BSDs. */
  mailsOnlyFailures: boolean;
  /** The variables set above it. A later assignment does not affect it. */
  variables: Record<string, string>;
  comment?: string;
}

export interface Unreadable {
  line: number;
  text: string;
  reason: string;
}

const VARIABLE = /^(["']?)([A-Za-z_]\w*)\1\s*=\s*(.*)$/s;
/** cronie lets a line start with a minus, which only keeps it out of the system log. */
const ENTRY = /^-?(@\S+|[\d*~]\S*(?:\s+\S+){4})\s+(\S.*)$/s;
const COLUMN_HEADINGS = /^(m|min|minute)\b.*\b(dom|day)\b.*\b(dow|week(day)?)\b/i;

export function readCrontab(source: string, { system }: { system: boolean }): (Entry | Unreadable)[] {
  const found: (Entry | Unreadable)[] = [];
  let variables: Entry["variables"] = {};
  let comments: string[] = [];
  for (const [index, written] of source.split("\n").entries()) {
    const place = { line: index + 1, text: written.trim() };
    if (place.text.startsWith("#")) {
      comments.push(place.text);
      continue;
    }
    const [, , name, value = ""] = VARIABLE.exec(place.text) ?? [];
    if (name) variables = { ...variables, [name]: value.replace(/^(["'])(.*)\1$/s, "$2") };
    else if (place.text) {
      const entry = readEntry(place.text, system);
      found.push(
        "reason" in entry ? { ...place, ...entry } : { ...place, ...entry, variables, comment: titleIn(comments) },
      );
    }
    comments = [];
  }
  return found;
}

function readEntry(text: string, system: boolean): Omit<Entry, "line" | "text" | "variables"> | { reason: string } {
  const [, schedule, rest] = ENTRY.exec(text) ?? [];
  if (!schedule || !rest) return { reason: "It is neither NAME=value nor five time fields and a command." };
  const [, user, afterUser] = /^([A-Za-z_][\w.-]*)\s+(\S.*)$/s.exec(rest) ?? [];
  if (system && !afterUser) return { reason: "With --system, a user's name comes before the command." };
  if (!system && user === "root") return { reason: 'It has a user column ("root"). Import this file with --system.' };
  const [, flags = "", whole = ""] = /^((?:-[nqs]+\s+)*)(.*)$/s.exec((system && afterUser) || rest) ?? [];
  const [command = "", ...input] = splitAtPercents(whole);
  if (!command.trim()) return { reason: "It has no command before its first %." };
  return {
    schedule: schedule.split(/\s+/).join(" "),
    user: system ? user : undefined,
    command: command.trim(),
    // cron ends the input with a line break, unless a last % has done so.
    input: input.length === 0 ? undefined : input.at(-1) === "" ? input.slice(0, -1) : input,
    mailsOnlyFailures: flags.includes("n"),
  };
}

/** To cron, `%` is a line break and `\%` is a percent sign, even between quotes. */
function splitAtPercents(text: string): string[] {
  const pieces = [""];
  for (const [token] of text.matchAll(/\\.|%|[^\\%]+|\\/gs)) {
    if (token === "%") pieces.push("");
    else pieces[pieces.length - 1] += token === "\\%" ? "%" : token;
  }
  return pieces;
}

/** The comment that names the entry below it. A long block is a file's header, and a job put out of use is no name. */
function titleIn(comments: string[]): string | undefined {
  const texts = comments.map((comment) => comment.replace(/^[#\s=-]+(Ansible:\s*)?|[#\s=-]+$/g, ""));
  const isTitle = (text: string) => /\p{L}/u.test(text) && !ENTRY.test(text) && !VARIABLE.test(text);
  const afterHeadings = texts.slice(texts.findLastIndex((text) => COLUMN_HEADINGS.test(text)) + 1);
  const titles = afterHeadings.filter(isTitle);
  return titles.length <= 3 ? titles[0] : undefined;
}
