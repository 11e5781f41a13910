import { isWriteFailure } from "../outages";

/** For a write that only accompanies an answer, which is given even while the disk is full. */
export function unlessWriteFailure(error: unknown): void {
  if (!isWriteFailure(error)) throw error;
}
