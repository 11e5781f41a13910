import { TransientError } from "../errors";

/** The RPC node did not respond in time. */
export class ChainUnavailableError extends TransientError {
  override name = "ChainUnavailableError";

  constructor() {
    super("The chain does not answer.", { code: "UNREACHABLE" });
  }
}
