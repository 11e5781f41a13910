import { readOwner, sameAddress } from "@/lib/network/ens-names";
import { readAgentRecords, readRecord } from "@/lib/network/ens-records";
import { type Network, readHead } from "@/lib/network/network";
import { RecordHistory } from "@/lib/network/record-history";
import type { Signer } from "@/lib/network/signer";
import { agentKeyText, keygenText, USER_KEY_TEXT } from "@/lib/protocol/keys";
import { RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { deriveRepeatableKeys, findWalletKeys, keygenTexts } from "../keys/wallet-keys";
import { recordsOf, registrationSteps } from "../publish";
import { runSteps } from "../steps";

/** An identity whose key is signed for by its own account, and the N of its `hermes-keygen-v<N>`. */
export type Versioned = { identity: Identity; keyVersion: number };

export type Registrant = { network: Network; signer: Signer; name: string; saved: Versioned | undefined };

/** Makes sure that the name publishes this account's keys. It writes nothing if it already does. */
export async function register(registrant: Registrant, { replaceKeys = false } = {}): Promise<Versioned> {
  const { network, signer, name, saved } = registrant;
  const [owner, { address, publicKey }] = await Promise.all([
    readOwner(network, name),
    readAgentRecords(network, name),
  ]);
  if (publicKey && !sameAddress(address, signer.address) && !sameAddress(owner, signer.address)) {
    throw new Error(`${name} is taken. Choose another name.`);
  }
  const known = saved && (!publicKey || saved.identity.keys.publicKey === publicKey) ? saved : undefined;
  const existing = known ?? (publicKey ? await findPublished(registrant, publicKey) : undefined);
  if (publicKey && !existing && !replaceKeys) {
    throw new Error(
      `${name} already publishes a key that this wallet does not give. To replace it, call register({ replaceKeys: true }).`,
    );
  }
  const versioned = existing ?? saved ?? (await nextKeys(registrant));
  await publish(registrant, versioned.identity, { claim: !owner && !address });
  return versioned;
}

/** The first key version, after the saved one, that the name has never published. */
export async function nextKeys({ network, signer, name, saved }: Registrant): Promise<Versioned> {
  const published = await publishedKeys(network, name);
  for (let keyVersion = (saved?.keyVersion ?? 0) + 1; ; keyVersion++) {
    const keys = await deriveRepeatableKeys(signer, keygenText(keyVersion));
    if (published.includes(keys.publicKey)) continue;
    const before = saved?.identity;
    const formerKeys = before ? [before.keys, ...before.formerKeys] : [];
    return {
      keyVersion,
      identity: { name, address: signer.address, formerAddresses: [], ...before, keys, formerKeys },
    };
  }
}

export async function publish(
  { network, signer, name }: Registrant,
  identity: Identity,
  { claim = false } = {},
): Promise<void> {
  const stale = await Promise.all(
    Object.entries(recordsOf(network, identity)).map(
      async ([key, value]) => (await readRecord(network, name, key)) !== value,
    ),
  );
  if (stale.includes(true))
    await runSteps(registrationSteps({ network, owner: signer, name, claim, identity: () => identity }));
}

async function publishedKeys(network: Network, name: string): Promise<string[]> {
  const changes = await new RecordHistory(network).changes(name, RECORD.publicKey, await readHead(network));
  return changes.map(({ value }) => value);
}

/** With no key file, or a stale one, the keys are derived again: the published one, and those before it. */
async function findPublished(
  { network, signer, name, saved }: Registrant,
  current: string,
): Promise<Versioned | undefined> {
  const earlier = (await publishedKeys(network, name)).filter((key) => key !== current);
  // Guessing costs a person a prompt each time, and a key in memory nothing.
  const versions = keygenTexts(earlier.length + (signer.prompts ? 1 : 16));
  const found = await findWalletKeys(signer, [...versions, agentKeyText(name), USER_KEY_TEXT], {
    current,
    earlier,
  });
  if (!found) return undefined;
  const { keys, text } = found;
  const formerKeys = [
    ...found.formerKeys,
    ...(saved ? [saved.identity.keys, ...saved.identity.formerKeys] : []),
  ];
  const identity = {
    name,
    address: signer.address,
    formerAddresses: [],
    ...saved?.identity,
    keys,
    formerKeys,
  };
  return { identity, keyVersion: Math.max(1, versions.indexOf(text) + 1) };
}
