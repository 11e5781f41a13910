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
