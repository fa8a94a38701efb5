// A report that carries files is a multipart form, which is what `curl -F` sends.
import { setImmediate } from "node:timers/promises";
import { UserError } from "../../core/errors.ts";
import { type InlineFile, inlineFile } from "../../core/file.ts";
import { MAX_BODY_BYTES } from "./protocol.ts";
import { Refusal } from "./refusal.ts";

const FIELDS = ["output", "text", "title", "status", "format"];

/** `output` is the structured output as JSON. The other fields spare a shell script from quoting it. */
export async function readForm(body: Buffer, contentType: string) {
  const form = await new Response(body, { headers: { "content-type": contentType } }).formData().catch(() => {
    throw new UserError("The body is not valid multipart/form-data.");
  });
  const fields: Record<string, string> = {};
  const files: InlineFile[] = [];
  for (const [name, value] of form) {
    // Each step over a large upload gets its own turn of the event loop, so that chat is answered in between.
    if (typeof value !== "string" && value.size > MAX_BODY_BYTES) await setImmediate();
    if (typeof value !== "string") files.push(inlineFile(value.name || name, Buffer.from(await value.arrayBuffer())));
    else if (FIELDS.includes(name)) fields[name] = value;
    else
      throw new UserError(
        `A form takes files and the fields ${FIELDS.join(", ")}. With curl, a file is -F file=@PATH.`,
      );
  }
  if (Buffer.byteLength(Object.values(fields).join("")) > MAX_BODY_BYTES) {
    throw new Refusal(413, "The form's fields are larger than 1 MiB. Send a long text as a file.");
  }
  return { fields, files };
}

export async function writeForm(output: string, files: InlineFile[]) {
  const form = new FormData();
  form.set("output", output);
  for (const { name, base64 } of files) form.append("file", new Blob([Buffer.from(base64, "base64")]), name);
  const encoded = new Response(form);
  return { type: `${encoded.headers.get("content-type")}`, body: Buffer.from(await encoded.arrayBuffer()) };
}
