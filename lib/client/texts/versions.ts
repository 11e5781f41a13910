import { PassingError } from "@/lib/network/errors";
import { endOfBlock } from "@/lib/network/record-history";
import { openAnima, readAnima } from "@/lib/protocol/anima";
import { readAnimus } from "@/lib/protocol/animus";
import { unseal } from "@/lib/protocol/box";
import { RECORD } from "@/lib/protocol/records";
import { Refusal } from "@/lib/protocol/refusal";
import { allKeys, type Identity } from "../agent";
import { type BiomeHistory, versionAt } from "../biomes/history";
import { keysHeld } from "../biomes/keys";
import type { Lookups } from "../lookups";
import { isValid, judgePinned, type Pinned } from "../pinned";

/** One published Anima or Animus. `text` is missing for a reader who has no key to it. */
export type TextVersion = Pinned<{
  text: string | undefined;
  signedBy: string;
  createdAt: number;
  sealedTo?: string;
}>;

/** Oldest first. */
export async function readAnimaVersions(lookups: Lookups, identity: Identity): Promise<TextVersion[]> {
  const { name } = identity;
  const versions = (await lookups.changes(name, RECORD.anima)).map((change) =>
    judgePinned(change, async (root, position) => {
      const { document, signer } = await readAnima(await lookups.blob(root), name);
      await lookups.assertPinnedBy(signer, name, position);
      const { createdAt, ownerPubkey: sealedTo } = document;
      return { text: openAnima(document, allKeys(identity)), signedBy: name, createdAt, sealedTo };
    }),
  );
  return Promise.all(versions);
}

/** Oldest first, opened with whatever keys any of `readers` was ever given. */
export async function readAnimusVersions(
  lookups: Lookups,
  biome: BiomeHistory,
  readers: Identity[],
): Promise<TextVersion[]> {
  const keys = readers.flatMap((identity) => keysHeld(biome, identity));
  const versions = (await lookups.changes(biome.name, RECORD.animus)).map((change) =>
    judgePinned(change, async (root, position) => {
      const inForce = versionAt(biome, endOfBlock(position.block));
      if (!inForce) throw new Refusal("not-owner", `${biome.name} was not a biome then.`);
      const { document, signer } = await readAnimus(await lookups.blob(root), inForce.document);
      await lookups.assertPinnedBy(signer, document.ownerEns, position);
      return { text: unseal(document, keys), signedBy: document.ownerEns, createdAt: document.createdAt };
    }),
  );
  return Promise.all(versions);
}

export const textOf = (version: TextVersion | undefined): string | undefined =>
  version && isValid(version) ? version.text : undefined;

/** The current text, if there is one to seal again. It rejects while that cannot be told. */
export function textToReseal(versions: TextVersion[]): string | undefined {
  const last = versions.at(-1);
  if (last?.state === "pending")
    throw new Error(`The text that must be sealed again cannot be read yet. ${last.detail}`);
  return textOf(last);
}

/** The current text, or `undefined` if there is none. The error says why one that exists cannot be had. */
export function currentText(versions: TextVersion[], what: string): string | undefined {
  const last = versions.at(-1);
  if (!last || last.state === "unset") return undefined;
  if (last.state === "pending") throw new PassingError(`${what} cannot be read yet. ${last.detail}`);
  if (!isValid(last)) throw new Error(`${what} is not valid. ${last.detail}`);
  if (last.text === undefined)
    throw new Error(`${what}, signed by ${last.signedBy}, is sealed with a key that this agent lacks.`);
  return last.text;
}
