import { PassingError } from "./errors";

/** The node gave no answer in time. */
export class ChainUnavailableError extends PassingError {
  override name = "ChainUnavailableError";

  constructor() {
    super("The chain does not answer.");
  }
}
