import { zeroAddress } from "viem";
import { sessionClient } from "@/lib/api/console-session";
import { endpointApi } from "@/lib/api/endpoint";
import { networkApi } from "@/lib/api/network";
import { ADDR_KEY, readAgentRecords } from "@/lib/network/ens/records";
import { assertMayWriteRecords } from "@/lib/network/ens/write-records";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { assertKeysPublished } from "../identity/published-keys";
import { getAccountAgent, type WriterAccount } from "../records/account";
import { chooseRecordWriter, publishRecords } from "../records/ens-writes";
import { sweepGas } from "../records/gas";
import { countPrompts, type Step } from "../steps";

const { publicKey, inbox, anima, description, a2aEndpoint } = RECORD_KEY;

const CLEARED_RECORDS = {
  ...Object.fromEntries([publicKey, inbox, anima, description, a2aEndpoint].map((key) => [key, ""])),
  [ADDR_KEY]: zeroAddress,
};

/** Rejects unless the wallet or the agent itself may clear the agent's records. */
export async function assertMayRetire(
  { network, identity, signer }: Agent,
  wallet: WriterAccount["wallet"],
): Promise<void> {
  const writer = await chooseRecordWriter(network, identity.name, wallet, signer);
  await assertMayWriteRecords(network, writer.address, identity.name, publicKey);
}

/** Takes an agent out of service. Its keys are kept, so that its messages stay readable. */
export async function retirementSteps(account: WriterAccount, name: string): Promise<Step[]> {
  const { link, wallet, machines, archive } = account;
  const { network } = link;
  if (!account.identities().some((identity) => identity.name === name)) return [];
  const agent = getAccountAgent(account, name);
  const { identity, signer } = agent;
  const writer = await chooseRecordWriter(network, name, wallet, signer);

  /** The console takes the agent's sign-in only while the name points to it. Newer keys must not be cleared. */
  const whileLive = (work: () => Promise<unknown>) => async () => {
    const records = await readAgentRecords(network, name);
    if (!records.address && !records.publicKey) return;
    await assertKeysPublished(agent);
    await work();
  };
  async function stop(): Promise<void> {
    await assertMayRetire(agent, wallet);
    await machines?.assign([name], undefined);
    await closeEndpoint(account, agent);
  }
  const clear = () => publishRecords(network, writer, name, CLEARED_RECORDS);
  const returnGas = async () => identity.privateKey && sweepGas(network, identity.privateKey, wallet.address);
  return [
    { label: "Stop it, and revoke its tokens", prompts: 0, run: whileLive(stop) },
    { label: "Clear its records", prompts: countPrompts(writer), run: whileLive(clear) },
    { label: "Return its gas to your wallet", prompts: 0, run: returnGas },
    { label: "Move it to your retired agents", prompts: 0, run: async () => archive?.(identity) },
  ];
}

async function closeEndpoint({ link }: WriterAccount, { identity: { name }, signer }: Agent): Promise<void> {
  if (!link.session) return;
  const api = sessionClient(link.session, signer);
  // A name that may not host an endpoint here has none to close.
  if (!(await api(networkApi.allowed, { name })).allowed) return;
  const { tokens } = await api(endpointApi.edit, { name, body: { enabled: false } });
  for (const { id } of tokens) await api(endpointApi.revokeToken, { name, id });
}
