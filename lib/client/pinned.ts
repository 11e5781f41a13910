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

/** `parent` is the index of the version that the writer meant to replace (-1 for none), if recorded. */
type Placed = { position: Position; parent?: number };

export type Valid<T> = Placed & { state: "valid"; root: Root } & T;

type Unusable<T> = Placed & {
  state: "refused" | "pending" | "unset";
  root: string;
  detail: string;
  /** The content, if its only fault is a signature by a retired key. The author can publish it again. */
  retired?: T;
};

/** One value that a record has had, and the result of verifying the document that it points to. */
export type Pinned<T> = Valid<T> | Unusable<T>;

export const isValid = <T>(pinned: Pinned<T>): pinned is Valid<T> => pinned.state === "valid";

/** Includes content signed with a retired key, so use it only for repairs. Readers use `isValidVersion`. */
export const contentOf = <T>(pinned: Pinned<T> | undefined): T | undefined =>
  pinned && (isValid(pinned) ? pinned : pinned.retired);

/** `author` is the name that must have signed it. */
type Read<T> = (
  root: Root,
  position: Position,
  index: number,
) => Promise<{ content: T; signer: Address; author: string }>;

export async function judgePinned<T>(
  lookups: Lookups,
  name: string,
  changes: RecordChange[],
  read: Read<T>,
): Promise<Pinned<T>[]> {
  async function judge({ value, ...position }: RecordChange, index: number): Promise<Pinned<T>> {
    if (value === "") return { state: "unset", root: value, position, detail: "The record was cleared." };
    const root = bytes32Field.safeParse(value.trim()).data;
    if (!root) return { state: "refused", root: value, position, detail: "The record is not a valid root." };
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

/** Rejects if `signer` was never one of the author's addresses. */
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

/** The value being replaced has changed since the user started to edit it. */
export class ConflictError extends Error {
  override name = "ConflictError";
}
