import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Linux's flag for a handle that only names a file. */
const O_PATH = 0o10000000;
const BATCH = 16;

/** Handles of FIFOs that have no name and no user. Making one costs a process, so they are used again. */
const spare: number[] = [];

export interface Pipe {
  reader: Socket;
  /** For the child. The caller closes it. */
  writeEnd: number;
}

/**
 * A true pipe. Node gives a child sockets, on which Linux refuses `echo > /dev/stderr`.
 * Nothing on other systems, which have no such fault, or when it cannot be made, as on a full disk.
 */
export function openPipe(): Pipe | undefined {
  const handle = process.platform === "linux" ? (spare.pop() ?? makeBatch()) : undefined;
  if (handle === undefined) return undefined;
  const path = `/proc/self/fd/${handle}`;
  const reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  // Unless it was read to its end, some process still writes to it.
  reader.once("close", () => (reader.readableEnded ? spare.push(handle) : closeSync(handle)));
  return { reader, writeEnd: openSync(path, constants.O_WRONLY) };
}

function makeBatch(): number | undefined {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), "whileaway-"));
    const paths = Array.from({ length: BATCH }, (_, index) => `${folder}/${index}`);
    execFileSync("mkfifo", paths, { stdio: "ignore" });
    spare.push(...paths.map((path) => openSync(path, O_PATH)));
    return spare.pop();
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
