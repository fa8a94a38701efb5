import { chmodSync, mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

export function homePaths(folder: string) {
  const home = resolve(folder);
  const store = join(home, ".whileaway");
  return {
    home,
    env: join(home, ".env"),
    jobs: join(home, "jobs.yaml"),
    store,
    chat: join(store, "chat.json"),
    program: join(store, "program.json"),
    ledger: join(store, "ledger.db"),
  };
}

/** Makes `.whileaway/`, private to this OS user. */
export function ensureStore(home: string): void {
  const { store } = homePaths(home);
  mkdirSync(store, { recursive: true, mode: 0o700 });
  // A folder restored from a backup or made by hand may be open to others.
  const { uid, mode } = statSync(store);
  if (mode & 0o077 && uid === process.getuid?.()) chmodSync(store, 0o700);
}
