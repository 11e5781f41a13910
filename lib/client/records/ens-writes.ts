import { formatEther } from "viem";
import { buildClaimCall } from "@/lib/network/ens/claim";
import { ADDR_KEY, assertNotBiome } from "@/lib/network/ens/records";
import {
  buildRecordCalls,
  isNameOwner,
  type RecordUpdate,
  type RecordValues,
} from "@/lib/network/ens/write-records";
import type { ChainClient, Network } from "@/lib/network/network";
import { type Signer, sendAndConfirm } from "@/lib/network/rpc/signer";
import { formatInboxRecord, RECORD_KEY } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { countPrompts, type Step } from "../steps";
import { ensureGas } from "./gas";

/** The ENS records that an agent publishes: its address, public key and inbox. */
export function identityToRecords({ config }: ChainClient, { name, address, keys }: Identity): RecordValues {
  return {
    [ADDR_KEY]: address,
    [RECORD_KEY.publicKey]: keys.publicKey,
    [RECORD_KEY.inbox]: formatInboxRecord(config.contracts.inbox, name),
  };
}

/** Sets the records, with one transaction for all names that share a resolver. */
export async function publishRecordUpdates(
  chain: ChainClient,
  writer: Signer,
  updates: RecordUpdate[],
): Promise<void> {
  const calls = await buildRecordCalls(chain, writer.address, updates);
  const batch = calls.length > 1 ? await writer.getBatchSender() : undefined;
  if (await batch?.(calls)) return;
  for (const call of calls) await sendAndConfirm(chain, writer, call);
}

export const publishRecords = (
  chain: ChainClient,
  writer: Signer,
  name: string,
  values: RecordValues,
): Promise<void> => publishRecordUpdates(chain, writer, [{ name, values }]);

/** Idempotent: it does nothing if `owner` already has the name. */
export async function claimName(chain: ChainClient, owner: Signer, name: string): Promise<void> {
  if (await isNameOwner(chain, owner.address, name)) return;
  await sendAndConfirm(chain, owner, await buildClaimCall(chain, name, owner.address));
}

const claimStep = (chain: ChainClient, owner: Signer, name: string): Step => ({
  label: `Take ${name}`,
  prompts: countPrompts(owner),
  run: () => claimName(chain, owner, name),
});

type ClaimAndPublishOptions = {
  chain: ChainClient;
  owner: Signer;
  /** The names to claim. Those that `owner` already has are skipped. */
  names: string[];
  /** The label of the last step. */
  label: string;
  /** Called just before each transaction that sets the records, so that they are current. */
  updates(): RecordUpdate[] | Promise<RecordUpdate[]>;
};

/** Needs one prompt if the wallet can batch, and otherwise one per name plus one for the records. */
export async function claimAndPublishSteps(options: ClaimAndPublishOptions): Promise<Step[]> {
  const { chain, owner, names, label, updates } = options;
  const prompts = countPrompts(owner);
  const owned = await Promise.all(names.map((name) => isNameOwner(chain, owner.address, name)));
  const free = names.filter((_, index) => !owned[index]);
  // Fail early if any name cannot be claimed.
  await Promise.all(free.map((name) => buildClaimCall(chain, name, owner.address)));
  const batch = free.length > 0 ? await owner.getBatchSender() : undefined;
  const publish = async () => publishRecordUpdates(chain, owner, await updates());
  if (!batch) return [...free.map((name) => claimStep(chain, owner, name)), { label, prompts, run: publish }];
  async function run(): Promise<void> {
    const claims = free.map(async (name) =>
      (await isNameOwner(chain, owner.address, name)) ? [] : buildClaimCall(chain, name, owner.address),
    );
    const calls = [
      ...(await Promise.all(claims)).flat(),
      ...(await buildRecordCalls(chain, owner.address, await updates())),
    ];
    if (calls.length === 0 || (await batch?.(calls))) return;
    for (const name of free) await claimName(chain, owner, name);
    await publish();
  }
  return [{ label, prompts, run }];
}

type RegistrationOptions = {
  network: Network;
  owner: Signer;
  name: string;
  claim: boolean;
  /** A function, because an earlier step may be the one that derives the identity. */
  identity(): Identity;
  /** The ether, in wei, that the owner sends to the agent's account if there is no faucet. */
  gas?: bigint;
};

export function registrationSteps(options: RegistrationOptions): Step[] {
  const { network, owner, name, claim, identity, gas } = options;
  const prompts = countPrompts(owner);
  const { faucet } = network;
  const fund = faucet && (() => Promise.all([faucet(owner.address), faucet(identity().address)]));
  const addGas = () => ensureGas(network, owner, identity().address, gas);
  async function publish(): Promise<void> {
    await assertNotBiome(network, name);
    await publishRecords(network, owner, name, identityToRecords(network, identity()));
  }
  return [
    ...(fund ? [{ label: "Get test funds", prompts: 0, run: fund }] : []),
    ...(claim ? [claimStep(network, owner, name)] : []),
    ...(gas && !faucet ? [{ label: `Give it ${formatEther(gas)} ETH for gas`, prompts, run: addGas }] : []),
    { label: "Publish its address and key", prompts, run: publish },
  ];
}

/** Picks the signer for a change to a name's records: the one that owns the name, or else the first. */
export async function chooseRecordWriter(
  chain: ChainClient,
  name: string,
  ...signers: [Signer, ...Signer[]]
): Promise<Signer> {
  const owns = await Promise.all(signers.map(({ address }) => isNameOwner(chain, address, name)));
  return signers.find((_, index) => owns[index]) ?? signers[0];
}
