import module from "node:module";
import { fileURLToPath } from "node:url";

/** Beside the code, and so no less trusted than it. Where that cannot be written, Node does without. */
const COMPILED = new URL("../../../node_modules/.cache/whileaway", import.meta.url);

/** Sets Node up for a command, before its code is loaded. */
export async function tuneFor(command: string): Promise<void> {
  if (command === "start") {
    // Left to itself, Node 24 keeps the heap that starting needed for as long as the bot idles.
    (await import("node:v8")).setFlagsFromString("--optimize-for-size");
  } else {
    // Node 20 has no compile cache.
    (module as { enableCompileCache?(folder: string): unknown }).enableCompileCache?.(fileURLToPath(COMPILED));
  }
}
