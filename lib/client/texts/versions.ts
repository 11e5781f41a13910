import { PassingError } from "@/lib/network/errors";
import { endOfBlock } from "@/lib/network/record-history";
import { openAnima, readAnima } from "@/lib/protocol/anima";
import { readAnimus } from "@/lib/protocol/animus";
import { type Sealed, unseal } from "@/lib/protocol/box";
import { RECORD } from "@/lib/protocol/records";
import { Refusal } from "@/lib/protocol/refusal";
import { allKeys, type Identity } from "../agent";
import { type BiomeHistory, versionAt } from "../biomes/history";
import { keysGiven } from "../biomes/keys";
import type { Lookups } from "../lookups";
import { isValid, judgePinned, type Pinned } from "../pinned";

/** One published Anima or Animus. `text` is missing for a reader who has no key to it. */
export type TextVersion = Pinned<{
  text: string | undefined;
  signedBy: string;
  createdAt: number;
  /** An Anima's public key, or the id of the biome key that opens an Animus. */
  sealedTo?: string;
}>;

/** Oldest first. */
export async function readAnimaVersions(lookups: Lookups, identity: Identity): Promise<TextVersion[]> {
  const { name } = identity;
  return judgePinned(lookups, name, await lookups.changes(name, RECORD.anima), async (root) => {
    const { document, signer } = await readAnima(await lookups.blob(root), name);
    const { createdAt, ownerPubkey: sealedTo } = document;
    const text = openAnima(document, allKeys(identity));
    return { content: { text, signedBy: name, createdAt, sealedTo }, signer, author: name };
  });
}

/** Oldest first, decrypted with any biome key that any of `readers` was ever given. */
export async function readAnimusVersions(
  lookups: Lookups,
  biome: BiomeHistory,
  readers: Identity[],
): Promise<TextVersion[]> {
  const { name } = biome;
  const changes = await lookups.changes(name, RECORD.animus);
  const given = changes.length > 0 ? readers.flatMap((identity) => keysGiven(biome, identity)) : [];
  const keys = new Map(given.map(({ keyId, key }) => [keyId, key]));
  function open(sealed: Sealed): { text: string | undefined; sealedTo?: string } {
    for (const [sealedTo, key] of keys) {
      const text = unseal(sealed, [key]);
      if (text !== undefined) return { text, sealedTo };
    }
    return { text: undefined };
  }
  return judgePinned(lookups, name, changes, async (root, position) => {
    const inForce = versionAt(biome, endOfBlock(position.block));
    if (!inForce) throw new Refusal("not-owner", `${name} was not a biome then.`);
    const { document, signer } = await readAnimus(await lookups.blob(root), inForce.document);
    const { ownerEns: author, createdAt } = document;
    return { content: { ...open(document), signedBy: author, createdAt }, signer, author };
  });
}

export const textOf = (version: TextVersion | undefined): string | undefined =>
  version && isValid(version) ? version.text : undefined;

/** The current text, or `undefined` if none is published. Throws if one is published but unreadable. */
export function currentText(versions: TextVersion[], what: string): string | undefined {
  const last = versions.at(-1);
  if (!last || last.state === "unset") return undefined;
  if (last.state === "pending") throw new PassingError(`${what} cannot be read yet. ${last.detail}`);
  if (!isValid(last)) throw new Error(`${what} is not valid. ${last.detail}`);
  if (last.text === undefined)
    throw new Error(`${what}, signed by ${last.signedBy}, is sealed with a key that this agent lacks.`);
  return last.text;
}
