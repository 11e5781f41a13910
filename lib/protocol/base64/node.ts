// In Node, `#base64` is this file and not `@scure/base`, which is many times slower there.

export const base64 = {
  encode: (bytes: Uint8Array): string =>
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64"),

  /** Strict, so that each value has one spelling. Node's own decoder skips what it does not know. */
  decode(text: string): Uint8Array {
    const bytes = Buffer.from(text, "base64");
    if (bytes.toString("base64") !== text) throw new Error("It is not base64.");
    return new Uint8Array(bytes);
  },
};
