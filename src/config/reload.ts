import { errorMessage, UserError } from "../core/errors.ts";
import { readJobsSource } from "./jobs-file.ts";
import { watchFile } from "./watch-file.ts";

interface Reloader {
  /** The text that the running jobs came from. */
  loaded(): string;
  load(source: string): void;
  onError(message: string): void;
}

/** Loads each new text of `jobs.yaml`. While the file stays bad, each problem is reported only once. */
export function reloadOnSave(path: string, { loaded, load, onError }: Reloader): () => void {
  const told = new Set<string>();

  function tell(message: string): void {
    // A problem that has only moved to another line is the same problem.
    const problem = message.replace(/:\d+: /g, ": ");
    if (told.has(problem)) return;
    told.add(problem);
    onError(message);
  }

  function reload(): void {
    try {
      const source = readJobsSource(path);
      if (!source?.trim() && loaded().trim()) {
        const state = source === undefined ? "gone" : "empty";
        throw new UserError(`${path} is ${state}. To have no jobs, write "jobs:" in it.`);
      }
      if (source && source !== loaded()) load(source);
      told.clear();
    } catch (error) {
      tell(errorMessage(error));
    }
  }

  return watchFile(path, reload, (error) => {
    tell(`${path} cannot be watched (${errorMessage(error)}). Restart after an edit.`);
  });
}
