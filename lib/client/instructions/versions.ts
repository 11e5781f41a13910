import { endOfBlock } from "@/lib/network/ens/history/record-history";
import { TransientError } from "@/lib/network/errors";
import { openAnima, parseSignedAnima } from "@/lib/protocol/anima";
import { parseSignedAnimus } from "@/lib/protocol/animus";
import { type SealedText, unseal } from "@/lib/protocol/box";
import { AccessError, UnreadableDocumentError } from "@/lib/protocol/errors";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { RECORD_KEY } from "@/lib/protocol/records";
import { allIdentityKeys, type Identity } from "../agent";
import { type BiomeHistory, biomeVersionAt } from "../biomes/history";
import { biomeKeyGrants } from "../biomes/keys";
import type { PinnedReader } from "../chain/pinned-reader";
import { isValidVersion, type RecordVersion, verifyRecordVersions } from "../chain/record-versions";

/** One published Anima or Animus. `text` is missing for a reader who has no key to it. */
export type InstructionsVersion = RecordVersion<{
  text: string | undefined;
  signedBy: string;
  createdAt: number;
  /** An Anima's public key, or the id of the biome key that opens an Animus. */
  sealedTo?: string;
}>;

/** With `onlyLast`, the earlier versions are neither downloaded nor returned. A turn needs none of them. */
type VersionsOptions = { onlyLast?: boolean };

async function readChanges(reader: PinnedReader, name: string, key: string, { onlyLast }: VersionsOptions) {
  return (await reader.changes(name, key)).slice(onlyLast ? -1 : 0);
}

/** Oldest first. */
export async function readAnimaVersions(
  reader: PinnedReader,
  identity: Identity,
  options: VersionsOptions = {},
): Promise<InstructionsVersion[]> {
  const { name } = identity;
  const changes = await readChanges(reader, name, RECORD_KEY.anima, options);
  return verifyRecordVersions(reader, name, changes, async (root) => {
    const { document, signer } = await parseSignedAnima(await reader.blob(root), name);
    const { createdAt, ownerPubkey: sealedTo } = document;
    const text = openAnima(document, allIdentityKeys(identity));
    return { content: { text, signedBy: name, createdAt, sealedTo }, signer, author: name };
  });
}

/** Oldest first, decrypted with any biome key that any of `readers` was ever given. */
export async function readAnimusVersions(
  reader: PinnedReader,
  biome: BiomeHistory,
  readers: Identity[],
  options: VersionsOptions = {},
): Promise<InstructionsVersion[]> {
  const { name } = biome;
  const changes = await readChanges(reader, name, RECORD_KEY.animus, options);
  const grants = changes.length > 0 ? readers.flatMap((identity) => biomeKeyGrants(biome, identity)) : [];
  const keys = new Map(grants.map(({ keyId, key }) => [keyId, key]));
  function decrypt(sealed: SealedText): { text: string | undefined; sealedTo?: string } {
    for (const [sealedTo, key] of keys) {
      const text = unseal(sealed, [key]);
      if (text !== undefined) return { text, sealedTo };
    }
    return { text: undefined };
  }
  return verifyRecordVersions(reader, name, changes, async (root, position) => {
    const biomeVersion = biomeVersionAt(biome, endOfBlock(position.block));
    if (!biomeVersion) throw new InvalidDocumentError("not-owner", `${name} was not a biome then.`);
    const { document, signer } = await parseSignedAnimus(await reader.blob(root), biomeVersion.document);
    const { ownerEns: author, createdAt } = document;
    return { content: { ...decrypt(document), signedBy: author, createdAt }, signer, author };
  });
}

export const instructionsTextOf = (version: InstructionsVersion | undefined): string | undefined =>
  version && isValidVersion(version) ? version.text : undefined;

/** The current text, or `undefined` if none is published. Throws if one is published but unreadable. */
export function currentInstructions(versions: InstructionsVersion[], what: string): string | undefined {
  const last = versions.at(-1);
  if (!last || last.state === "unset") return undefined;
  if (last.state === "pending") throw new TransientError(`${what} cannot be read yet. ${last.detail}`);
  if (!isValidVersion(last)) throw new UnreadableDocumentError(`${what} is not valid. ${last.detail}`);
  if (last.text === undefined)
    throw new AccessError(
      "KEY_NOT_SHARED",
      `${what}, signed by ${last.signedBy}, is sealed with a key that this agent lacks.`,
    );
  return last.text;
}
