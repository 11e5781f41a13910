import { HermesError } from "./errors";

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

/** A permanent verdict. Any other error while reading a document means that it could not be checked yet. */
export class InvalidDocumentError extends HermesError<"INVALID_DOCUMENT"> {
  override name = "InvalidDocumentError";

  constructor(
    readonly reason: RefusalReason,
    message: string,
    options?: ErrorOptions,
  ) {
    super("INVALID_DOCUMENT", message, options);
  }
}
