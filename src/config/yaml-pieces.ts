// The syntax tree of a file takes some fifty times the memory of its text, and is built in one go. So a long list of jobs
// is cut into pieces that are each a YAML document, and only one of them is parsed at a time.

/** About 200 short jobs. */
const PIECE_LENGTH = 16_000;
const JOBS_KEY = "jobs:\n";

export interface Piece {
  text: string;
  /** Added to an offset in `text`, it gives the offset in the file. */
  shift: number;
}

/**
 * Cuts only before the id of a job. Whatever belongs to a job must be indented further than its id, even inside quotes
 * or brackets, so a line that is indented like the first id is always another id. Each piece after the first starts with
 * a `jobs:` of its own.
 */
export function piecesOf(text: string, pieceLength = PIECE_LENGTH): Piece[] {
  const starts = [0];
  const heading = /^jobs:(?: +#.*| *)\n(?: *(?:#.*)?\n)*(?=( +)[\w"'])/m.exec(text);
  if (heading) {
    const first = heading.index + heading[0].length;
    for (const { index, 1: indent, 2: sign = "" } of text.matchAll(/(?<=\n)( *)([^\s#])/g)) {
      if (index <= first) continue;
      if (!indent) break;
      if (indent !== heading[1]) continue;
      // The keys that `<<` brings in give way to those of every other piece.
      if (sign === "<") return [{ text, shift: 0 }];
      if (/[\w"']/.test(sign) && index - (starts.at(-1) ?? 0) >= pieceLength) starts.push(index);
    }
  }
  return starts.map((start, index) => {
    const opening = index > 0 ? JOBS_KEY : "";
    return { text: opening + text.slice(start, starts[index + 1]), shift: start - opening.length };
  });
}
