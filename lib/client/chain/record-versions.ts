import type { Address } from "viem";
import { endOfBlock, type RecordChange } from "@/lib/network/ens/history/record-history";
import { ADDR_KEY } from "@/lib/network/ens/records";
import { formatError } from "@/lib/network/errors";
import type { ChainPosition } from "@/lib/network/rpc/logs";
import { defineError } from "@/lib/protocol/errors";
import { bytes32Field } from "@/lib/protocol/fields";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import type { Root } from "@/lib/protocol/root";
import { readLineageParents } from "./lineage";
import type { PinnedReader } from "./pinned-reader";

/** `parent` is the index of the version that the writer meant to replace (-1 for none), if recorded. */
type VersionPosition = { position: ChainPosition; parent?: number };

export type ValidRecordVersion<T> = VersionPosition & { state: "valid"; root: Root } & T;

type UnusableRecordVersion<T> = VersionPosition & {
  state: "refused" | "pending" | "unset";
  root: string;
  detail: string;
  /** The content, if its only fault is a signature by a retired key. The author can publish it again. */
  retired?: T;
};

/** One value that a record has had, and the result of verifying the document that it points to. */
export type RecordVersion<T> = ValidRecordVersion<T> | UnusableRecordVersion<T>;

export const isValidVersion = <T>(version: RecordVersion<T>): version is ValidRecordVersion<T> =>
  version.state === "valid";

/** Includes content signed with a retired key, so use it only for repairs. Readers use `isValidVersion`. */
export const getContentForRepair = <T>(version: RecordVersion<T> | undefined): T | undefined =>
  version && (isValidVersion(version) ? version : version.retired);

/** `author` is the name that must have signed it. */
type ReadDocument<T> = (
  root: Root,
  position: ChainPosition,
  index: number,
) => Promise<{ content: T; signer: Address; author: string }>;

export async function verifyRecordVersions<T>(
  reader: PinnedReader,
  name: string,
  changes: RecordChange[],
  read: ReadDocument<T>,
): Promise<RecordVersion<T>[]> {
  async function verify({ value, ...position }: RecordChange, index: number): Promise<RecordVersion<T>> {
    if (value === "") return { state: "unset", root: value, position, detail: "The record was cleared." };
    const root = bytes32Field.safeParse(value.trim()).data;
    if (!root) return { state: "refused", root: value, position, detail: "The record is not a valid root." };
    try {
      const { content, signer, author } = await read(root, position, index);
      if (!(await isSignerRetired(reader, signer, author, position)))
        return { state: "valid", root, position, ...content };
      const detail = `It was signed with a key that ${author} had retired.`;
      return { state: "refused", root, position, detail, retired: content };
    } catch (error) {
      const state = error instanceof InvalidDocumentError ? "refused" : "pending";
      if (state === "pending") reader.isReusable = false;
      return { state, root, position, detail: formatError(error) };
    }
  }
  const [versions, parents] = await Promise.all([
    Promise.all(changes.map(verify)),
    readLineageParents(reader, name, changes),
  ]);
  return versions.map((version, index) => ({ ...version, parent: parents[index] }));
}

/** Rejects if `signer` was never one of the author's addresses. */
async function isSignerRetired(
  reader: PinnedReader,
  signer: Address,
  author: string,
  position: ChainPosition,
): Promise<boolean> {
  try {
    // As of the end of the block in which the record was set to the document.
    await reader.checkSigner(signer, author, endOfBlock(position.block));
    return false;
  } catch (error) {
    const pastAddresses =
      error instanceof InvalidDocumentError ? await reader.valueHistory(author, ADDR_KEY) : [];
    if (pastAddresses.some((address) => address.toLowerCase() === signer.toLowerCase())) return true;
    throw error;
  }
}

/** The value being replaced has changed since the user started to edit it. */
export class ConflictError extends defineError("ConflictError", "CONFLICT") {}
