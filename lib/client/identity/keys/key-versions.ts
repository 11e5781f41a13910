import type { Signer } from "@/lib/network/rpc/signer";
import { agentKeyText, keygenText, USER_KEY_TEXT } from "@/lib/protocol/keys";
import { RECORD_KEY } from "@/lib/protocol/records";
import { allIdentityKeys, type Identity } from "../../agent";
import type { PinnedReader } from "../../chain/pinned-reader";
import { deriveRepeatableKeys, findSignatureKeys, keygenTexts } from "./signature-keys";

// For identities whose key is derived by signing `hermes-keygen-v<N>`, as in the reference SDK.

type KeygenAccount = { signer: Signer; name: string; saved: Identity | undefined };

/** The first key version, after the saved one, whose key is not among those ever `published`. */
export async function nextKeyVersion(
  { signer, name, saved }: KeygenAccount,
  published: string[],
): Promise<Identity> {
  for (let keyVersion = (saved?.keyVersion ?? 0) + 1; ; keyVersion++) {
    const keys = await deriveRepeatableKeys(signer, keygenText(keyVersion));
    if (published.includes(keys.publicKey)) continue;
    const formerKeys = saved ? allIdentityKeys(saved) : [];
    return { name, address: signer.address, formerAddresses: [], ...saved, keys, keyVersion, formerKeys };
  }
}

/** Re-derives the published key and the earlier ones, for when the key file is missing or stale. */
export async function findKeyVersion(
  reader: PinnedReader,
  { signer, name, saved }: KeygenAccount,
  current: string,
): Promise<Identity | undefined> {
  const earlier = (await reader.valueHistory(name, RECORD_KEY.publicKey)).filter((key) => key !== current);
  // Each guess is a prompt for a wallet, but is free for an in-memory key.
  const versions = keygenTexts(earlier.length + (signer.prompts ? 1 : 16));
  const texts = [...versions, agentKeyText(name), USER_KEY_TEXT];
  const found = await findSignatureKeys(signer, texts, { current, earlier });
  if (!found) return undefined;
  const formerKeys = [...found.formerKeys, ...(saved ? allIdentityKeys(saved) : [])];
  return { name, address: signer.address, formerAddresses: [], ...saved, ...found, formerKeys };
}
