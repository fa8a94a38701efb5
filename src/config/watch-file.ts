import type { FSWatcher } from "node:fs";
import { existsSync, realpathSync, statSync, watch } from "node:fs";
import { dirname } from "node:path";

/** A file counts as saved once it has stayed the same for this long. */
const SETTLE_MS = 150;
/** A network file system does not report an edit made on another machine, so we also look this often. */
const LOOK_EVERY_MS = 10_000;

/**
 * Calls `saved` once at the start, and after each change of the file. It watches folders, because editors replace a
 * file by renaming another, and the file too, because a change of one mounted into a container shows nowhere else.
 */
export function watchFile(path: string, saved: () => void, failed: (error: unknown) => void): () => void {
  let watchers: FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;
  let target = path;
  let seen = stampOf(path);
  let handled: string | undefined;

  function wake(): void {
    timer ??= setTimeout(look, SETTLE_MS).unref();
  }

  function look(): void {
    timer = undefined;
    const before = seen;
    seen = stampOf(path);
    if (seen !== before) wake();
    else if (seen !== handled) {
      handled = seen;
      rewatch();
      saved();
    }
  }

  function rewatch(): void {
    const old = watchers;
    watchers = [];
    try {
      // While a link dangles, its target is likely to come back where it was.
      if (existsSync(path)) target = realpathSync(path);
      for (const place of new Set([dirname(path), dirname(target), target].filter(existsSync))) {
        watchers.push(watch(place, { persistent: false }, wake).on("error", failed));
      }
    } catch (error) {
      failed(error);
    }
    for (const watcher of old) watcher.close();
  }

  rewatch();
  wake();
  const looking = setInterval(wake, LOOK_EVERY_MS).unref();
  return () => {
    clearInterval(looking);
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}

/** Changes whenever the file does. */
export function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return "unreadable";
  }
}
