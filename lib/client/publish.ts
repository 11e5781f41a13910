import { type Address, formatEther } from "viem";
import { claimCall } from "@/lib/network/ens-claims";
import { ADDR, assertNotBiome } from "@/lib/network/ens-records";
import {
  assertMayWrite,
  isOwner,
  NotAllowedError,
  type RecordUpdate,
  type RecordValues,
  recordCalls,
} from "@/lib/network/ens-setters";
import type { Ledger, Network } from "@/lib/network/network";
import { type Signer, transact } from "@/lib/network/signer";
import { formatInboxRecord, RECORD } from "@/lib/protocol/records";
import type { Identity } from "./agent";
import { ensureGas } from "./fleet/gas";
import { promptsOf, type Step } from "./steps";

/** The ENS records that an agent publishes: its address, public key and inbox. */
export function recordsOf({ facts }: Ledger, { name, address, keys }: Identity): RecordValues {
  return {
    [ADDR]: address,
    [RECORD.publicKey]: keys.publicKey,
    [RECORD.inbox]: formatInboxRecord(facts.contracts.inbox, name),
  };
}

/** Sets the records, with one transaction for all names that share a resolver. */
export async function publishUpdates(ledger: Ledger, writer: Signer, updates: RecordUpdate[]): Promise<void> {
  const calls = await recordCalls(ledger, writer.address, updates);
  const batch = calls.length > 1 ? await writer.batcher() : undefined;
  if (await batch?.(calls)) return;
  for (const call of calls) await transact(ledger, writer, call);
}

export const publishRecords = (
  ledger: Ledger,
  writer: Signer,
  name: string,
  values: RecordValues,
): Promise<void> => publishUpdates(ledger, writer, [{ name, values }]);

/** Idempotent: it does nothing if `owner` already has the name. */
export async function claimName(ledger: Ledger, owner: Signer, name: string): Promise<void> {
  if (await isOwner(ledger, owner.address, name)) return;
  await transact(ledger, owner, await claimCall(ledger, name, owner.address));
}

type Founding = {
  ledger: Ledger;
  owner: Signer;
  /** The names to claim. Those that `owner` already has are skipped. */
  names: string[];
  /** The label of the last step. */
  label: string;
  /** Called just before each transaction that sets the records, so that they are current. */
  updates(): RecordUpdate[] | Promise<RecordUpdate[]>;
};

/** Needs one prompt if the wallet can batch, and otherwise one per name plus one for the records. */
export async function foundingSteps({ ledger, owner, names, label, updates }: Founding): Promise<Step[]> {
  const prompts = promptsOf(owner);
  const owned = await Promise.all(names.map((name) => isOwner(ledger, owner.address, name)));
  const free = names.filter((_, index) => !owned[index]);
  // Fail early if any name cannot be claimed.
  await Promise.all(free.map((name) => claimCall(ledger, name, owner.address)));
  const batch = free.length > 0 ? await owner.batcher() : undefined;
  if (!batch) {
    const claims = free.map((name) => ({
      label: `Take ${name}`,
      prompts,
      run: () => claimName(ledger, owner, name),
    }));
    return [...claims, { label, prompts, run: async () => publishUpdates(ledger, owner, await updates()) }];
  }
  async function run(): Promise<void> {
    const claims = free.map(async (name) =>
      (await isOwner(ledger, owner.address, name)) ? [] : claimCall(ledger, name, owner.address),
    );
    const calls = [
      ...(await Promise.all(claims)).flat(),
      ...(await recordCalls(ledger, owner.address, await updates())),
    ];
    if (calls.length === 0 || (await batch?.(calls))) return;
    for (const name of free) await claimName(ledger, owner, name);
    await publishUpdates(ledger, owner, await updates());
  }
  return [{ label, prompts, run }];
}

type Registration = {
  network: Network;
  owner: Signer;
  name: string;
  claim: boolean;
  /** A function, because an earlier step may be the one that derives the identity. */
  identity(): Identity;
  /** The ether, in wei, that the owner sends to the agent's account if there is no faucet. */
  gas?: bigint;
};

export function registrationSteps({ network, owner, name, claim, identity, gas }: Registration): Step[] {
  const prompts = promptsOf(owner);
  const { faucet } = network;
  const fund = faucet && (() => Promise.all([faucet(owner.address), faucet(identity().address)]));
  return [
    ...(fund ? [{ label: "Get test funds", prompts: 0, run: fund }] : []),
    ...(claim ? [{ label: `Take ${name}`, prompts, run: () => claimName(network, owner, name) }] : []),
    ...(gas && !faucet
      ? [
          {
            label: `Give it ${formatEther(gas)} ETH for gas`,
            prompts,
            run: () => ensureGas(network, owner, identity().address, gas),
          },
        ]
      : []),
    {
      label: "Publish its address and key",
      prompts,
      async run() {
        await assertNotBiome(network, name);
        await publishRecords(network, owner, name, recordsOf(network, identity()));
      },
    },
  ];
}

/** Picks the signer for a change to a name's records: the one that owns the name, or else the first. */
export async function writerFor(
  ledger: Ledger,
  name: string,
  ...signers: [Signer, ...Signer[]]
): Promise<Signer> {
  const owns = await Promise.all(signers.map(({ address }) => isOwner(ledger, address, name)));
  return signers.find((_, index) => owns[index]) ?? signers[0];
}

export function mayWrite(ledger: Ledger, account: Address, name: string, key: string): Promise<boolean> {
  return assertMayWrite(ledger, account, name, key).then(
    () => true,
    (error: unknown) => {
      if (error instanceof NotAllowedError) return false;
      throw error;
    },
  );
}
