import type { Signer } from "@/lib/network/rpc/signer";
import type { Agent, Identity } from "../agent";
import { createConnectedAgent, type NetworkConnection } from "../chain/connection";
import type { PinnedReader } from "../chain/pinned-reader";
import { identityHasKey } from "../identity/identities";
import type { Keyring } from "../identity/keyring";
import { findLatestKeys } from "../identity/keys/latest-keys";
import type { AgentSettings } from "../settings/agent-settings";
import type { RunOn } from "./writes";

/** The wallet and agents that sign record writes. Its functions return current values, not snapshots. */
export type WriterAccount = {
  link: NetworkConnection;
  wallet: Signer;
  identities(): Identity[];
  signerOf(identity: Identity): Signer;
  /** Absent in a program that has only a key file. */
  keyring?(): Keyring;
  /** Saves identities whose keys are now published on the chain. */
  saveIdentities(identities: Identity[]): void;
  /** The wallet's paired machines. Only the dashboard has them. */
  machines?: {
    assign(names: string[], target: RunOn | undefined): Promise<void>;
    handOver(retiredPublicKeys: string[]): Promise<void>;
  };
  /** Moves an agent to the wallet's retired ones. */
  archive?(identity: Identity): Promise<void>;
  /** A fallback for when `BiomeDirectory` cannot find every biome. */
  knownBiomes?(): string[];
  /** Resolves to `undefined` when there is no console. */
  settingsOf?(identity: Identity): AgentSettings | Promise<AgentSettings | undefined>;
};

export const toAccountAgent = (account: WriterAccount, identity: Identity): Agent =>
  createConnectedAgent(account.link, identity, account.signerOf(identity));

export function getAccountAgent(account: WriterAccount, name: string): Agent {
  const identity = account.identities().find((each) => each.name === name);
  if (!identity) throw new Error(`${name} is not one of the agents that are unlocked here.`);
  return toAccountAgent(account, identity);
}

/** Saves only identities with unknown keys, so an agent never reverts to a key that it has retired. */
export function saveIdentitiesIfNewer(account: WriterAccount, identities: Identity[]): void {
  const known = account.identities();
  const newer = identities.filter(
    ({ keys }) => !known.some((identity) => identityHasKey(identity, keys.publicKey)),
  );
  if (newer.length > 0) account.saveIdentities(newer);
}

/** The agent after any rotation on another device whose keys can be derived without a wallet prompt. */
export async function loadCurrentAgent(
  account: WriterAccount,
  reader: PinnedReader,
  name: string,
): Promise<Agent> {
  const latest = await findLatestKeys(reader, account.keyring?.(), getAccountAgent(account, name));
  saveIdentitiesIfNewer(account, [latest]);
  return getAccountAgent(account, name);
}
