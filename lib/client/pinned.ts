import type { Address } from "viem";
import { ADDR } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import type { Position } from "@/lib/network/logs";
import type { RecordChange } from "@/lib/network/record-history";
import { bytes32Field } from "@/lib/protocol/fields";
import { Refusal } from "@/lib/protocol/refusal";
import type { Root } from "@/lib/protocol/root";
import type { Lookups } from "./lookups";
import { readParents } from "./records/lineage";

/** `parent` is the index of the value that its writer meant to replace, or -1 for none, where that is recorded. */
type Placed = { position: Position; parent?: number };

export type Valid<T> = Placed & { state: "valid"; root: Root } & T;

type Unusable<T> = Placed & {
  state: "refused" | "pending" | "unset";
  root: string;
  detail: string;
  /** What it says, if its only fault is that its author had rotated by then. The author can publish that again. */
  retired?: T;
};

/** One value that a record has held, and the verdict on the document that it points to. */
export type Pinned<T> = Valid<T> | Unusable<T>;

export const isValid = <T>(pinned: Pinned<T>): pinned is Valid<T> => pinned.state === "valid";

/** For repairs only. A reader accepts nothing but what `isValid`. */
export const contentOf = <T>(pinned: Pinned<T> | undefined): T | undefined =>
  pinned && (isValid(pinned) ? pinned : pinned.retired);

/** `author` is the name that must have signed it. */
type Read<T> = (
  root: Root,
  position: Position,
  index: number,
) => Promise<{ content: T; signer: Address; author: string }>;

/** Judges each value that one of a name's records has held. */
export async function judgePinned<T>(
  lookups: Lookups,
  name: string,
  changes: RecordChange[],
  read: Read<T>,
): Promise<Pinned<T>[]> {
  async function judge({ value, ...position }: RecordChange, index: number): Promise<Pinned<T>> {
    if (value === "") return { state: "unset", root: value, position, detail: "The record was cleared." };
    const root = bytes32Field.safeParse(value.trim()).data;
    if (!root) return { state: "refused", root: value, position, detail: "The record does not hold a root." };
    try {
      const { content, signer, author } = await read(root, position, index);
      if (!(await isSignerRetired(lookups, signer, author, position)))
        return { state: "valid", root, position, ...content };
      const detail = `It was signed with a key that ${author} had retired.`;
      return { state: "refused", root, position, detail, retired: content };
    } catch (error) {
      const state = error instanceof Refusal ? "refused" : "pending";
      return { state, root, position, detail: explain(error) };
    }
  }
  const [versions, parents] = await Promise.all([
    Promise.all(changes.map(judge)),
    readParents(lookups, name, changes),
  ]);
  return versions.map((version, index) => ({ ...version, parent: parents[index] }));
}

/** It rejects if the signer was never the author's. */
async function isSignerRetired(
  lookups: Lookups,
  signer: Address,
  author: string,
  position: Position,
): Promise<boolean> {
  try {
    await lookups.assertPinnedBy(signer, author, position);
    return false;
  } catch (error) {
    const earlier = error instanceof Refusal ? await lookups.valuesHeld(author, ADDR) : [];
    if (earlier.some((address) => address.toLowerCase() === signer.toLowerCase())) return true;
    throw error;
  }
}

/** What was about to be replaced is no longer what the user started from. */
export class ConflictError extends Error {
  override name = "ConflictError";
}
