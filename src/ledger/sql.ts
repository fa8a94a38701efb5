import type { Database, Statement } from "better-sqlite3";
import { LedgerError } from "../core/errors.ts";

export function explain(error: unknown, path: string): unknown {
  const { code, message } = error as { code?: unknown; message?: string };
  if (typeof code !== "string") return error;
  const refuse = (cause: string) => new LedgerError(cause, { cause: error });
  if (/^(SQLITE_FULL|ENOSPC|EDQUOT)/.test(code)) return refuse(`The disk that holds ${path} is full. Free some space.`);
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) return refuse(`${path} is locked by another program. Close that program.`);
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return damaged(path, message);
  if (/^(SQLITE_(IOERR|CANTOPEN|READONLY|PERM)|EACCES|EROFS)/.test(code)) {
    return refuse(
      `Cannot use ${path} (${message}). Check that its disk is not full and that this user may write to it.`,
    );
  }
  return error;
}

export function damaged(path: string, detail: string | undefined): LedgerError {
  return new LedgerError(
    `${path} is damaged (${detail}) and was left as it is. Restore it from a backup, or move it away to start afresh.`,
  );
}

/** Runs SQL, preparing each text once. */
export interface Sql {
  get<Row>(text: string, ...parameters: unknown[]): Row | undefined;
  all<Row>(text: string, ...parameters: unknown[]): Row[];
  /** The number of rows changed. */
  run(text: string, ...parameters: unknown[]): number;
  /** The id of the new row. */
  insert(text: string, ...parameters: unknown[]): number;
}

export function createSql(database: Database): Sql {
  const statements = new Map<string, Statement>();
  function use<T>(text: string, action: (statement: Statement) => T): T {
    try {
      const statement = statements.get(text) ?? database.prepare(text);
      statements.set(text, statement);
      return action(statement);
    } catch (error) {
      throw explain(error, database.name);
    }
  }
  return {
    get: <Row>(text: string, ...parameters: unknown[]) => use(text, (it) => it.get(...parameters) as Row | undefined),
    all: <Row>(text: string, ...parameters: unknown[]) => use(text, (it) => it.all(...parameters) as Row[]),
    run: (text, ...parameters) => use(text, (it) => it.run(...parameters).changes),
    insert: (text, ...parameters) => use(text, (it) => Number(it.run(...parameters).lastInsertRowid)),
  };
}
