import type { Address } from "viem";
import { call } from "viem/actions";
import { claimCall, readOwner, sameAddress } from "@/lib/network/ens-names";
import { ADDR, type RecordValues, setRecordsCall } from "@/lib/network/ens-records";
import { isRefusedByNode } from "@/lib/network/errors";
import type { Ledger, Network } from "@/lib/network/network";
import { type Call, type Signer, transact } from "@/lib/network/signer";
import { formatInboxRecord, RECORD } from "@/lib/protocol/records";
import type { Identity } from "./agent";
import type { Step } from "./steps";

/** The records that make a name this identity's. */
export function recordsOf({ facts }: Ledger, { name, address, keys }: Identity): RecordValues {
  return {
    [ADDR]: address,
    [RECORD.publicKey]: keys.publicKey,
    [RECORD.inbox]: formatInboxRecord(facts.contracts.inbox, name),
  };
}

/** The call that sets the records, tried first so that a refusal comes before any prompt. */
export async function checkedRecordsCall(
  ledger: Ledger,
  writer: Address,
  name: string,
  values: RecordValues,
): Promise<Call> {
  const write = await setRecordsCall(ledger, name, values);
  await call(ledger.client, { ...write, account: writer }).catch((cause: unknown) => {
    if (!isRefusedByNode(cause)) throw cause;
    throw new Error(`The resolver of ${name} does not let ${writer} write to it. Use the name's owner.`, {
      cause,
    });
  });
  return write;
}

export async function publishRecords(
  ledger: Ledger,
  writer: Signer,
  name: string,
  values: RecordValues,
): Promise<void> {
  await transact(ledger, writer, await checkedRecordsCall(ledger, writer.address, name, values));
}

/** Takes the name, unless an earlier attempt already did. */
export async function claimName(ledger: Ledger, owner: Signer, name: string): Promise<void> {
  if (sameAddress(await readOwner(ledger, name), owner.address)) return;
  await transact(ledger, owner, await claimCall(ledger, name, owner.address));
}

type Registration = {
  network: Network;
  owner: Signer;
  name: string;
  claim: boolean;
  /** Asked for late, since an earlier step may be what derives it. */
  identity(): Identity;
};

export function registrationSteps({ network, owner, name, claim, identity }: Registration): Step[] {
  const prompts = owner.prompts ? 1 : 0;
  const { faucet } = network;
  const fund = faucet && (() => Promise.all([faucet(owner.address), faucet(identity().address)]));
  return [
    ...(fund ? [{ label: "Get test funds", prompts: 0, run: fund }] : []),
    ...(claim ? [{ label: `Take ${name}`, prompts, run: () => claimName(network, owner, name) }] : []),
    {
      label: "Publish its address and key",
      prompts,
      run: () => publishRecords(network, owner, name, recordsOf(network, identity())),
    },
  ];
}
