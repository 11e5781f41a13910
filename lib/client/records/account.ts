import type { Signer } from "@/lib/network/signer";
import type { Agent, Identity } from "../agent";
import { agentAt, type Link } from "../console";
import { holdsKey } from "../keys/identities";
import type { Keyring } from "../keys/keyring";
import { latestKeys } from "../keys/latest-keys";
import type { Lookups } from "../lookups";
import type { AgentSettings } from "../settings/agent-settings";

/** The wallet and the agents that writes are made with. Its functions give what is true when they are called. */
export type Account = {
  link: Link;
  wallet: Signer;
  identities(): Identity[];
  signerOf(identity: Identity): Signer;
  /** A program that has only a key file has none. */
  keyring?(): Keyring;
  /** Stores keys that the chain has published. */
  keep(identities: Identity[]): void;
  /** For when the directory cannot find all biomes. */
  knownBiomes?(): string[];
  /** Gives nothing where there is no console. */
  settingsOf?(identity: Identity): AgentSettings | Promise<AgentSettings | undefined>;
};

export const agentOf = (account: Account, identity: Identity): Agent =>
  agentAt(account.link, identity, account.signerOf(identity));

export function agentNamed(account: Account, name: string): Agent {
  const identity = account.identities().find((each) => each.name === name);
  if (!identity) throw new Error(`${name} is not one of the agents that are unlocked here.`);
  return agentOf(account, identity);
}

/** It never takes an agent back to a key that it has left. */
export function keepIfNewer(account: Account, identities: Identity[]): void {
  const held = account.identities();
  const news = identities.filter(({ keys }) => !held.some((identity) => holdsKey(identity, keys.publicKey)));
  if (news.length > 0) account.keep(news);
}

/** The agent, after any rotation that was made elsewhere and can be followed with no prompt. */
export async function currentAgent(account: Account, lookups: Lookups, name: string): Promise<Agent> {
  keepIfNewer(account, [await latestKeys(lookups, account.keyring?.(), agentNamed(account, name))]);
  return agentNamed(account, name);
}
