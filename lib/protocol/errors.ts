/**
 * An error that a caller can act on. Programs compare `code`, which never changes, and not the message.
 * Every subclass sets `name` to a string literal, because a minifier renames classes.
 */
export class HermesError<Code extends string = string> extends Error {
  override name = "HermesError";

  constructor(
    readonly code: Code,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The base of a class that has one code: `class LimitError extends defineError("LimitError", "TOO_LARGE")`. */
export const defineError = <Code extends string>(
  name: string,
  code: Code,
): (new (
  message: string,
  options?: ErrorOptions,
) => HermesError<Code>) =>
  class extends HermesError<Code> {
    override name = name;

    constructor(message: string, options?: ErrorOptions) {
      super(code, message, options);
    }
  };

/** An argument or the configuration is wrong, so the same call will always fail. */
export class InvalidInputError extends HermesError<"INVALID_ARGUMENT" | "INVALID_CONFIG"> {
  override name = "InvalidInputError";
}

/** An ENS name is not in the state that the call needs. */
export class NameError extends HermesError<
  "NAME_NOT_FOUND" | "NO_PUBLISHED_KEY" | "NAME_TAKEN" | "NOT_A_BIOME" | "NOT_A_TEAM"
> {
  override name = "NameError";
}

/** The agent may not read or change a biome, its instructions or a name. */
export class AccessError extends HermesError<"NOT_A_MEMBER" | "NOT_THE_OWNER" | "KEY_NOT_SHARED"> {
  override name = "AccessError";
}

/** The agent's own keys are missing or unusable, or are not the ones that its name publishes. */
export class KeyError extends HermesError<
  "BAD_KEY_FILE" | "READ_ONLY" | "NOT_REGISTERED" | "KEYS_ROTATED" | "WRONG_ADDRESS" | "ROTATION_INCOMPLETE"
> {
  override name = "KeyError";
}

/** A message or a transaction was not delivered or, for `OUTCOME_UNKNOWN`, may not have been. */
export class SendError extends HermesError<
  | "ID_REUSED"
  | "CANNOT_SAVE"
  | "OUT_OF_GAS"
  | "KEY_CHANGED"
  | "REFUSED_BY_READERS"
  | "NONCE_CONFLICT"
  | "OUTCOME_UNKNOWN"
> {
  override name = "SendError";
}

/** A published document is not valid, or cannot be downloaded. */
export class UnreadableDocumentError extends defineError("UnreadableDocumentError", "UNREADABLE_DOCUMENT") {}
