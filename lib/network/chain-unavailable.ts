import { PassingError } from "./errors";

/** The RPC node did not respond in time. */
export class ChainUnavailableError extends PassingError {
  override name = "ChainUnavailableError";

  constructor() {
    super("The chain does not answer.");
  }
}
