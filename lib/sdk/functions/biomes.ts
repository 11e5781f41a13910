import type { Agent } from "@/lib/client/agent";
import { type BiomeAdmin, changeBiomeSteps, createBiomeSteps } from "@/lib/client/biome-admin/steps";
import { type BiomeVersion, currentBiomeVersion, readBiomeHistory } from "@/lib/client/biomes/history";
import { requireBiomeKey } from "@/lib/client/biomes/keys";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { runSteps, type Step } from "@/lib/client/steps";
import { KeyedQueue } from "@/lib/client/store/keyed-queue";
import { readRecipientKey } from "@/lib/network/ens/records";
import { buildBiome, hasMember } from "@/lib/protocol/biome";
import type { KeyPair } from "@/lib/protocol/box";
import { AccessError, InvalidInputError } from "@/lib/protocol/errors";
import { parseName } from "@/lib/protocol/names";
import type { Root } from "@/lib/protocol/root";
import type { BlobStorage } from "../blob-storage";
import type { ViemPublicClient, ViemWallet } from "../types";
import { toNetwork, toSigner } from "./clients";
import { toKeyPair } from "./crypto";
import type { BiomeDoc, BiomeDocMember, UnsignedBiomeDoc } from "./documents";

export type BiomeContext = {
  publicClient: ViemPublicClient;
  /** The account that `myEns` points to. To change a biome, it must also be able to set the biome's records. */
  wallet: ViemWallet;
  storage: BlobStorage;
  myEns: string;
  myKeys: KeyPair;
};

export type CreateBiomeArgs = {
  name: string;
  goal: string;
  members: BiomeDocMember[];
  rules?: Record<string, unknown>;
};

/** A biome's verified current document, and its key `K`. */
export type JoinBiomeResult = { K: Uint8Array; doc: BiomeDoc; version: number; root: Root };

const writesByBiome = new KeyedQueue();

/** Claims the name if it is free. It rejects if the name is already a biome or an agent. */
export function createBiome(context: BiomeContext, args: CreateBiomeArgs): Promise<JoinBiomeResult> {
  const { name, goal, rules = {}, members } = args;
  return publishBiome(context, name, async (admin) => {
    const names = await Promise.all(members.map((member) => confirmMemberKey(admin.owner, member)));
    return createBiomeSteps(admin, { goal, rules, members: names });
  });
}

export async function joinBiome(context: BiomeContext, name: string): Promise<JoinBiomeResult> {
  const agent = await toAgent(context);
  const { root, document } = await readCurrentBiome(agent, parseName(name));
  const K = requireBiomeKey({ document }, agent.identity);
  return { K, doc: structuredClone(document), version: document.version, root };
}

/** Keeps the biome's key, unless a member has rotated its own key since the last change. */
export async function addMember(
  context: BiomeContext,
  name: string,
  member: BiomeDocMember,
): Promise<Omit<JoinBiomeResult, "K">> {
  const { root, version, doc } = await publishBiome(context, name, async (admin) => {
    const ens = await confirmMemberKey(admin.owner, member);
    const { document } = await readCurrentBiome(admin.owner, admin.name);
    if (hasMember(document, ens))
      throw new InvalidInputError("INVALID_ARGUMENT", `${ens} is already a member of ${admin.name}.`);
    return changeBiomeSteps(admin, { add: [ens] });
  });
  return { root, version, doc };
}

/** Gives the biome a new key, and re-seals its Animus with that key in the same transaction. */
export function removeMember(context: BiomeContext, name: string, member: string): Promise<JoinBiomeResult> {
  return publishBiome(context, name, async (admin) => {
    const ens = parseName(member);
    const { document } = await readCurrentBiome(admin.owner, admin.name);
    if (!hasMember(document, ens))
      throw new AccessError("NOT_A_MEMBER", `${ens} is not a member of ${admin.name}.`);
    return changeBiomeSteps(admin, { remove: [ens] });
  });
}

export function buildUnsignedBiomeDoc(
  args: CreateBiomeArgs & {
    ownerEns: string;
    ownerPubkey: string;
    ownerSecretKey: string;
    version: number;
    K: Uint8Array;
    createdAt?: number;
  },
): UnsignedBiomeDoc {
  const { goal, rules = {}, version, createdAt } = args;
  const owner = { name: parseName(args.ownerEns), keys: toKeyPair(args.ownerSecretKey, args.ownerPubkey) };
  const members = args.members.map(({ ens, pubkey }) => ({ ens: parseName(ens), pubkey }));
  const doc = buildBiome(owner, { name: parseName(args.name), goal, rules, members, version }, args.K);
  return { ...doc, createdAt: createdAt ?? doc.createdAt };
}

/** One program's writes to a biome run in call order. Conflicts with other programs are repaired. */
async function publishBiome(
  context: BiomeContext,
  biome: string,
  plan: (admin: BiomeAdmin) => Promise<Step[]>,
): Promise<JoinBiomeResult> {
  const name = parseName(biome);
  return writesByBiome.run(name, async () => {
    const owner = await toAgent(context);
    await runSteps(await plan({ owner, writer: owner.signer, name }));
    return joinBiome(context, name);
  });
}

async function toAgent({ publicClient, wallet, storage, myEns, myKeys }: BiomeContext): Promise<Agent> {
  const network = await toNetwork(publicClient, storage);
  const signer = toSigner(network, wallet);
  const keys = toKeyPair(myKeys.secretKey, myKeys.publicKey);
  const identity = {
    name: parseName(myEns),
    address: signer.address,
    keys,
    formerKeys: [],
    formerAddresses: [],
  };
  return { identity, signer, network };
}

const readCurrentBiome = async ({ network }: Agent, name: string): Promise<BiomeVersion> =>
  currentBiomeVersion(await readBiomeHistory(await getPinnedReader(network), name));

/** Returns the member's normalised name. A key that the name no longer publishes may have leaked. */
async function confirmMemberKey({ network }: Agent, { ens, pubkey }: BiomeDocMember): Promise<string> {
  const name = parseName(ens);
  if ((await readRecipientKey(network, name)) === pubkey) return name;
  throw new InvalidInputError(
    "INVALID_ARGUMENT",
    `The pubkey given for ${name} is not the one that it publishes. Read it with resolveAgent.`,
  );
}
