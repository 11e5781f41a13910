import type { Signer } from "@/lib/network/signer";
import type { Agent, Identity } from "../agent";
import { agentAt, type Link } from "../console";
import { holdsKey } from "../keys/identities";
import type { Keyring } from "../keys/keyring";
import { latestKeys } from "../keys/latest-keys";
import type { Lookups } from "../lookups";
import type { AgentSettings } from "../settings/agent-settings";

/** The wallet and agents that sign record writes. Its functions return current values, not snapshots. */
export type Account = {
  link: Link;
  wallet: Signer;
  identities(): Identity[];
  signerOf(identity: Identity): Signer;
  /** Absent in a program that has only a key file. */
  keyring?(): Keyring;
  /** Saves identities whose keys are now published on the chain. */
  keep(identities: Identity[]): void;
  /** A fallback for when `BiomeDirectory` cannot find every biome. */
  knownBiomes?(): string[];
  /** Resolves to `undefined` when there is no console. */
  settingsOf?(identity: Identity): AgentSettings | Promise<AgentSettings | undefined>;
};

export const agentOf = (account: Account, identity: Identity): Agent =>
  agentAt(account.link, identity, account.signerOf(identity));

export function agentNamed(account: Account, name: string): Agent {
  const identity = account.identities().find((each) => each.name === name);
  if (!identity) throw new Error(`${name} is not one of the agents that are unlocked here.`);
  return agentOf(account, identity);
}

/** Saves only identities with unknown keys, so an agent never reverts to a key that it has retired. */
export function keepIfNewer(account: Account, identities: Identity[]): void {
  const held = account.identities();
  const news = identities.filter(({ keys }) => !held.some((identity) => holdsKey(identity, keys.publicKey)));
  if (news.length > 0) account.keep(news);
}

/** The agent after any rotation on another device whose keys can be derived without a wallet prompt. */
export async function currentAgent(account: Account, lookups: Lookups, name: string): Promise<Agent> {
  keepIfNewer(account, [await latestKeys(lookups, account.keyring?.(), agentNamed(account, name))]);
  return agentNamed(account, name);
}
