import { z } from "zod";

export const MAX_FILES = 10;
/** For all the files of one run or message together. */
export const MAX_FILE_BYTES = 20 * 1024 * 1024;

/** A file with its content. It is plain JSON, so that it can travel from a worker or over HTTP. */
export const inlineFileSchema = z.strictObject({ name: z.string().min(1), base64: z.string() });
export type InlineFile = z.infer<typeof inlineFileSchema>;

export interface FileInfo {
  name: string;
  /** A media type, such as `image/png`. */
  type: string;
  size: number;
}

/** A file whose content is in the ledger. */
export interface StoredFile extends FileInfo {
  id: number;
}

/** A file as an adapter is handed it. */
export interface LoadedFile extends FileInfo {
  data: Buffer;
}

export type PageFile = InlineFile | StoredFile;

export function inlineFile(name: string, content: Uint8Array | string): InlineFile {
  return { name, base64: Buffer.from(content).toString("base64") };
}
