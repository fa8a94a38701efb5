// What the server and `report --url` agree on.

export const MAX_BODY_BYTES = 1024 * 1024;

/** What was observed of a reported command. It travels beside the output, which is the job's own word. */
export const EXIT_CODE_HEADER = "Whileaway-Exit-Code";
export const SIGNAL_HEADER = "Whileaway-Signal";
export const DURATION_HEADER = "Whileaway-Duration-Ms";
export const KEY_HEADER = "Idempotency-Key";
