export type RefusalReason =
  | "malformed"
  | "version"
  | "recipient"
  | "unknown-sender"
  | "signature"
  | "sender-key"
  | "decryption"
  | "membership"
  | "record-mismatch"
  | "not-owner"
  | "duplicate";

/**
 * A document is invalid, and asking again will not change that. Any other error met while reading
 * means "could not check yet".
 */
export class Refusal extends Error {
  override name = "Refusal";

  constructor(
    readonly reason: RefusalReason,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
