import { isUtf8 } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { type InlineFile, inlineFile, mediaTypeOf } from "../core/file.ts";
import type { Mask } from "./mask.ts";

/** A long text is masked in pieces of this length, so that chat is answered in between. */
const PIECE_LENGTH = 256 * 1024;
/** Longer than any secret, a private key included. */
const CONTEXT_LENGTH = 24 * 1024;

/** Masks the names of the files, and the content of those that are text. */
export async function maskFiles(files: InlineFile[] | undefined, mask: Mask): Promise<InlineFile[] | undefined> {
  const masked: InlineFile[] = [];
  for (const { name, base64 } of files ?? []) {
    const data = await inTurn(base64, () => Buffer.from(base64, "base64"));
    const encoding = encodingOf(data);
    const changed = encoding && (await maskText(data.toString(encoding), encoding, mask));
    masked.push(changed ? await inTurn(base64, () => inlineFile(mask(name), changed)) : { name: mask(name), base64 });
  }
  return masked.length > 0 ? masked : undefined;
}

/** A step that goes over all of a large file gets a turn of the event loop to itself. */
async function inTurn<Value>(base64: string, step: () => Value): Promise<Value> {
  if (base64.length < PIECE_LENGTH) return step();
  await setImmediate();
  return setImmediate(step());
}

/** Latin-1 gives back every byte as it was, so it serves for any text that is not Unicode. */
function encodingOf(data: Buffer): BufferEncoding | undefined {
  if (data[0] === 0xff && data[1] === 0xfe && data.length % 2 === 0) return "utf16le";
  if (mediaTypeOf(data) !== "text/plain") return undefined;
  return isUtf8(data) ? "utf8" : "latin1";
}

/** Resolves to undefined when the text holds no secret. */
async function maskText(text: string, encoding: BufferEncoding, mask: Mask): Promise<Buffer | undefined> {
  function splitsSomething(at: number): boolean {
    const [before, after] = [text.slice(at - CONTEXT_LENGTH, at), text.slice(at, at + CONTEXT_LENGTH)];
    return /^[\udc00-\udfff]/.test(after) || mask(before) + mask(after) !== mask(before + after);
  }
  const pieces: string[] = [];
  let isChanged = false;
  for (let start = 0; start < text.length; ) {
    let end = start + PIECE_LENGTH;
    while (end < text.length && splitsSomething(end)) end += CONTEXT_LENGTH + 1;
    const piece = text.slice(start, end);
    const masked = mask(piece);
    isChanged ||= masked !== piece;
    pieces.push(masked);
    start = end;
    if (start < text.length) await setImmediate();
  }
  return isChanged ? Buffer.from(pieces.join(""), encoding) : undefined;
}
