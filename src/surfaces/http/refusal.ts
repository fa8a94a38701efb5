import type { ContentfulStatusCode } from "hono/utils/http-status";
import { UserError } from "../../core/errors.ts";

/** A UserError whose status is not 400. */
export class Refusal extends UserError {
  readonly status: ContentfulStatusCode;

  constructor(status: ContentfulStatusCode, message: string) {
    super(message);
    this.status = status;
  }
}
