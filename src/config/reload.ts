import { errorMessage } from "../core/errors.ts";
import { watchFile } from "./watch-file.ts";

/**
 * Makes a function that calls `load` and reports what it throws. While the file stays bad, each problem is reported
 * only once. The function returns whether the file was good.
 */
export function reportingOnce(load: () => void, onError: (message: string) => void): () => boolean {
  const told = new Set<string>();
  return () => {
    try {
      load();
      told.clear();
      return true;
    } catch (error) {
      // A problem that has only moved to another line is the same problem.
      const problem = errorMessage(error).replace(/:\d+: /g, ": ");
      if (!told.has(problem)) onError(errorMessage(error));
      told.add(problem);
      return false;
    }
  };
}

/** Calls `reload` once at the start and after each save. Returns a function that stops. */
export function reloadOnSave(path: string, reload: () => void, onError: (message: string) => void): () => void {
  let isTold = false;
  return watchFile(path, reload, (error) => {
    if (!isTold) onError(`${path} cannot be watched (${errorMessage(error)}). Restart after an edit.`);
    isTold = true;
  });
}
