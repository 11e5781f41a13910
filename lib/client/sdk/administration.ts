import type { Signer } from "@/lib/network/signer";
import type { KeyFile } from "@/lib/protocol/key-file";
import { parseName, parseNameUnder } from "@/lib/protocol/names";
import type { Root } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import { type BiomeChange, staleMembers } from "../biomes/change";
import { BiomeDirectory } from "../biomes/directory";
import { currentVersion, readBiomeHistory } from "../biomes/history";
import { changeBiomeSteps, createBiomeSteps } from "../biomes/steps";
import { lookUp } from "../chain-reader";
import { planAgents } from "../fleet/create";
import { keyFileOf } from "../key-file";
import { unlockSteps } from "../keys/keyring";
import { isValid } from "../pinned";
import { writerFor } from "../publish";
import { runSteps } from "../steps";
import { publishTextSteps, type TextHome } from "../texts/publish";

/** An agent, and the account that owns its names. They are the same account unless the program gave an `owner`. */
export type Administrator = { agent: Agent; owner: Signer };

export type BiomeInfo = {
  name: string;
  goal: string;
  rules: Record<string, unknown>;
  owner: string;
  members: string[];
  /** Members that have rotated since the biome gave them its key. Any `updateBiome` mends them. */
  staleMembers: string[];
  version: number;
  root: Root;
};

export type NewBiome = { goal?: string; rules?: Record<string, unknown>; members?: string[] };

const writerOf = ({ agent, owner }: Administrator, name: string) =>
  writerFor(agent.network, name, owner, agent.signer);

export async function describeBiome({ network }: Agent, name: string): Promise<BiomeInfo> {
  const lookups = await lookUp(network);
  const { root, document } = currentVersion(await readBiomeHistory(lookups, name));
  const { goal, rules, ownerEns: owner, members, version } = structuredClone(document);
  return {
    name,
    goal,
    rules,
    owner,
    members: members.map(({ ens }) => ens),
    staleMembers: await staleMembers(lookups, members),
    version,
    root,
  };
}

export async function biomesOf({ network, identity }: Agent): Promise<string[]> {
  const lookups = await lookUp(network);
  const leads = (await new BiomeDirectory().refresh(lookups, [identity.name])).listing([identity.name]);
  if (network.retention.missing) throw network.retention.missing;
  const histories = await Promise.all(leads.map((name) => readBiomeHistory(lookups, name)));
  return histories.flatMap(({ name, versions }) => {
    const last = versions.at(-1);
    return last && isValid(last) && last.document.members.some(({ ens }) => ens === identity.name)
      ? name
      : [];
  });
}

export async function createBiome(
  admin: Administrator,
  typed: string,
  { goal = "", rules = {}, members = [] }: NewBiome,
): Promise<BiomeInfo> {
  const name = parseNameUnder(typed, admin.agent.identity.name);
  const keeper = { owner: admin.agent, writer: await writerOf(admin, name), name };
  await runSteps(await createBiomeSteps(keeper, { goal, rules, members: members.map(parseName) }));
  return describeBiome(admin.agent, name);
}

export async function updateBiome(
  admin: Administrator,
  name: string,
  change: BiomeChange,
): Promise<BiomeInfo> {
  const keeper = { owner: admin.agent, writer: await writerOf(admin, name), name };
  await runSteps(
    changeBiomeSteps(keeper, {
      ...change,
      add: change.add?.map(parseName),
      remove: change.remove?.map(parseName),
    }),
  );
  return describeBiome(admin.agent, name);
}

export async function publishText(
  admin: Administrator,
  home: TextHome,
  text: string,
  basedOn?: string,
): Promise<void> {
  await runSteps(publishTextSteps(home, await writerOf(admin, home.name), text, basedOn));
}

/** The keys come from the owner's unlock signature, as in the dashboard, so the owner can always derive them again. */
export async function createAgents(
  { agent, owner: wallet }: Administrator,
  typed: string[],
): Promise<KeyFile[]> {
  const { network, identity } = agent;
  const names = [...new Set(typed.map((name) => parseNameUnder(name, identity.name)))];
  const unlock = unlockSteps(network, wallet);
  await runSteps(unlock.steps);
  const { steps, identities } = await planAgents({ network, wallet, keyring: unlock.keyring(), names });
  await runSteps(steps);
  return identities.map(keyFileOf);
}
