import type { Address } from "viem";
import { sameAddress } from "@/lib/network/ens/names";
import { ADDR_KEY } from "@/lib/network/ens/records";
import { parsePublicKeyRecord, RECORD_KEY } from "@/lib/protocol/records";
import type { Agent, Identity } from "../../agent";
import type { PinnedReader } from "../../chain/pinned-reader";
import { identityHasKey, mergeIdentities } from "../identities";
import { findLatestSeedIdentity, type Seeds } from "./seed-keys";
import { findSeededWalletIdentity, findSignatureKeys, keygenTexts } from "./signature-keys";

/** How many later key versions to try. Each is a prompt for a wallet, but is free for an in-memory key. */
const MAX_VERSIONS_AHEAD = { prompted: 4, silent: 32 };

/** Every encryption key that the name has published, oldest first. */
export async function readPublishedKeys(reader: PinnedReader, name: string): Promise<string[]> {
  const [history, { publicKey }] = await Promise.all([
    reader.valueHistory(name, RECORD_KEY.publicKey),
    reader.records(name),
  ]);
  return [...history, publicKey].flatMap((value) => parsePublicKeyRecord(value) ?? []);
}

/** The name's last published key, even if since cleared, or `undefined` if the identity has that key. */
export async function findUnheldPublishedKey(
  reader: PinnedReader,
  identity: Identity,
): Promise<string | undefined> {
  const last = (await readPublishedKeys(reader, identity.name)).at(-1);
  return identityHasKey(identity, last) ? undefined : last;
}

/** Caches failed key searches, which cost many signatures and would otherwise repeat at every block. */
const failedSearches = new WeakMap<Identity, string>();

/** The identity after any rotation made on another device, if this device can derive the new keys. */
export async function findLatestKeys(
  reader: PinnedReader,
  walletSeeds: WalletSeeds | undefined,
  agent: Agent,
  { mayPrompt = false } = {},
): Promise<Identity> {
  const { identity } = agent;
  const published = await readPublishedKeys(reader, identity.name);
  const since = published.slice(published.indexOf(identity.keys.publicKey) + 1);
  const unknown = [...new Set(since.filter((key) => !identityHasKey(identity, key)))];
  const search = `${unknown} ${walletSeeds?.formerSeeds.length}`;
  if (unknown.length === 0 || (!mayPrompt && failedSearches.get(identity) === search)) return identity;
  const found =
    (walletSeeds && (await fromSeeds(reader, walletSeeds, identity, unknown, published.length))) ??
    (await fromAccount(reader, agent, unknown, mayPrompt));
  if (!found) failedSearches.set(identity, search);
  return found ? mergeIdentities(identity, found) : identity;
}

async function fromSeeds(
  reader: PinnedReader,
  walletSeeds: WalletSeeds,
  { name, privateKey }: Identity,
  unknown: string[],
  count: number,
): Promise<Identity | undefined> {
  if (!privateKey) return findSeededWalletIdentity(walletSeeds, name, unknown.at(-1) ?? "", count);
  const [used, { address }] = await Promise.all([reader.valueHistory(name, ADDR_KEY), reader.records(name)]);
  const found = await findLatestSeedIdentity(walletSeeds, name, address ? [...used, address] : used);
  return found && unknown.includes(found.keys.publicKey) ? found : undefined;
}

async function fromAccount(
  reader: PinnedReader,
  { identity, signer }: Agent,
  unknown: string[],
  mayPrompt: boolean,
): Promise<Identity | undefined> {
  const { name, address, origin, keyVersion = 0 } = identity;
  if (origin || (signer.prompts && !mayPrompt)) return undefined;
  if (!sameAddress((await reader.records(name)).address, address)) return undefined;
  const highest = keyVersion + MAX_VERSIONS_AHEAD[signer.prompts ? "prompted" : "silent"];
  const wanted = { current: unknown.at(-1) ?? "", earlier: unknown.slice(0, -1) };
  const found = await findSignatureKeys(signer, keygenTexts(highest).slice(keyVersion), wanted);
  return found && { ...identity, ...found };
}

export type WalletSeeds = Seeds & { wallet: Address };
