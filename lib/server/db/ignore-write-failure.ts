import { isWriteFailure } from "./outages";

/** A `catch` handler for optional writes, so that the response is still sent when the disk is full. */
export function ignoreWriteFailure(error: unknown): void {
  if (!isWriteFailure(error)) throw error;
}
