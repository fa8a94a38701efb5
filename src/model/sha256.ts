/** Node's crypto is loaded by the first call, which most commands never make. */
export function sha256(data: string | Uint8Array, encoding: "hex" | "base64url"): string {
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(data).digest(encoding);
}
