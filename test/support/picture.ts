/** Bytes that begin as a PNG of this size does, and go on with every byte value. `mark` tells one from another. */
export function picture({ width = 640, height = 480, bytes = 2000, mark = "" } = {}): Buffer {
  const data = Buffer.alloc(bytes, Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
  data.write("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1");
  data.writeUInt32BE(width, 16);
  data.writeUInt32BE(height, 20);
  data.write(mark, 24);
  return data;
}
