import type { Address } from "viem";
import { sameAddress } from "@/lib/network/ens-names";
import { ADDR } from "@/lib/network/ens-records";
import { parsePublicKeyRecord, RECORD } from "@/lib/protocol/records";
import type { Agent, Identity } from "../agent";
import type { Lookups } from "../lookups";
import type { Holder } from "./holdings";
import { holdsKey, mergeIdentities } from "./identities";
import { latestIdentity } from "./own-key";
import { findWalletKeys, keygenTexts, seededWalletIdentity } from "./wallet-keys";

/** How many later key versions to try. Each is a prompt for a wallet, but is free for an in-memory key. */
const VERSIONS_AHEAD = { prompted: 4, silent: 32 };

/** Every encryption key that the name has published, oldest first. */
export async function publishedKeys(lookups: Lookups, name: string): Promise<string[]> {
  const [held, { publicKey }] = await Promise.all([
    lookups.valuesHeld(name, RECORD.publicKey),
    lookups.records(name),
  ]);
  return [...held, publicKey].flatMap((value) => parsePublicKeyRecord(value) ?? []);
}

/** The name's last published key, even if since cleared, or `undefined` if the identity has that key. */
export async function foreignKey(lookups: Lookups, identity: Identity): Promise<string | undefined> {
  const last = (await publishedKeys(lookups, identity.name)).at(-1);
  return holdsKey(identity, last) ? undefined : last;
}

/** Caches failed key searches, which cost many signatures and would otherwise repeat at every block. */
const fruitless = new WeakMap<Identity, string>();

/** The identity after any rotation made on another device, if this device can derive the new keys. */
export async function latestKeys(
  lookups: Lookups,
  holder: Holder | undefined,
  agent: Agent,
  { mayPrompt = false } = {},
): Promise<Identity> {
  const { identity } = agent;
  const published = await publishedKeys(lookups, identity.name);
  const since = published.slice(published.indexOf(identity.keys.publicKey) + 1);
  const unknown = [...new Set(since.filter((key) => !holdsKey(identity, key)))];
  const search = `${unknown} ${holder?.formerSeeds.length}`;
  if (unknown.length === 0 || (!mayPrompt && fruitless.get(identity) === search)) return identity;
  const found =
    (holder && (await fromSeeds(lookups, holder, identity, unknown, published.length))) ??
    (await fromAccount(lookups, agent, unknown, mayPrompt));
  if (!found) fruitless.set(identity, search);
  return found ? mergeIdentities(identity, found) : identity;
}

async function fromSeeds(
  lookups: Lookups,
  holder: Holder,
  { name, privateKey }: Identity,
  unknown: string[],
  count: number,
): Promise<Identity | undefined> {
  if (!privateKey) return seededWalletIdentity(holder, name, unknown.at(-1) ?? "", count);
  const [used, { address }] = await Promise.all([lookups.valuesHeld(name, ADDR), lookups.records(name)]);
  const found = await latestIdentity(holder, name, [...(used as Address[]), ...(address ? [address] : [])]);
  return found && unknown.includes(found.keys.publicKey) ? found : undefined;
}

async function fromAccount(
  lookups: Lookups,
  { identity, signer }: Agent,
  unknown: string[],
  mayPrompt: boolean,
): Promise<Identity | undefined> {
  const { name, address, origin, keyVersion = 0 } = identity;
  if (origin || (signer.prompts && !mayPrompt)) return undefined;
  if (!sameAddress((await lookups.records(name)).address, address)) return undefined;
  const texts = keygenTexts(keyVersion + VERSIONS_AHEAD[signer.prompts ? "prompted" : "silent"]).slice(
    keyVersion,
  );
  const found = await findWalletKeys(signer, texts, {
    current: unknown.at(-1) ?? "",
    earlier: unknown.slice(0, -1),
  });
  return found && { ...identity, ...found };
}
