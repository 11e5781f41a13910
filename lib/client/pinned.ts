import { explain } from "@/lib/network/errors";
import type { Position } from "@/lib/network/logs";
import type { RecordChange } from "@/lib/network/record-history";
import { bytes32Field } from "@/lib/protocol/fields";
import { Refusal } from "@/lib/protocol/refusal";
import type { Root } from "@/lib/protocol/root";

export type Valid<T> = { state: "valid"; root: Root; position: Position } & T;

/** One value that a record has held, and the verdict on the document that it points to. */
export type Pinned<T> =
  Valid<T> | { state: "refused" | "pending" | "unset"; root: string; position: Position; detail: string };

export const isValid = <T>(pinned: Pinned<T>): pinned is Valid<T> => pinned.state === "valid";

export async function judgePinned<T>(
  { value, ...position }: RecordChange,
  read: (root: Root, position: Position) => Promise<T>,
): Promise<Pinned<T>> {
  if (value === "") return { state: "unset", root: value, position, detail: "The record was cleared." };
  const root = bytes32Field.safeParse(value.trim()).data;
  if (!root) return { state: "refused", root: value, position, detail: "The record does not hold a root." };
  try {
    return { state: "valid", root, position, ...(await read(root, position)) };
  } catch (error) {
    return {
      state: error instanceof Refusal ? "refused" : "pending",
      root,
      position,
      detail: explain(error),
    };
  }
}

/** What was about to be replaced is no longer what the user started from. */
export class ConflictError extends Error {
  override name = "ConflictError";
}
