/** A problem that a person can mend. Its message is shown as it is, with no stack trace. */
export class UserError extends Error {
  override name = "UserError";
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
