import { type ChildProcess, execFileSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { finished } from "node:stream/promises";

/** How long a process that the command left behind may keep its output open. */
const DRAIN_MS = 500;

/**
 * Pipes for a child's stdout and stderr. Node's own are sockets, on which `echo > /dev/stderr` fails in Linux.
 * Nothing when they cannot be made, as on a full disk.
 */
export function openRealPipes() {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), "whileaway-"));
    const paths = [join(folder, "stdout"), join(folder, "stderr")];
    execFileSync("mkfifo", paths, { stdio: "ignore" });
    const readers = paths.map(
      (path) => new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false }),
    );
    const ends = paths.map((path) => openSync(path, constants.O_WRONLY));
    return {
      ends,
      attachTo(child: ChildProcess): void {
        for (const end of ends) closeSync(end);
        Object.assign(child, { stdout: readers[0], stderr: readers[1] });
      },
      async drain(): Promise<void> {
        const signal = AbortSignal.timeout(DRAIN_MS);
        await Promise.allSettled(readers.map((reader) => finished(reader, { signal })));
        // The extra turn lets a process that was held up read what is already in the pipes.
        await new Promise(setImmediate);
        for (const reader of readers) reader.destroy();
      },
    };
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
