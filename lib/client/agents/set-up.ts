import { readRecord } from "@/lib/network/ens/records";
import { RECORD_KEY } from "@/lib/protocol/records";
import { getPinnedReader } from "../chain/chain-reader";
import { prepareAnima } from "../instructions/anima";
import { getAccountAgent, type WriterAccount } from "../records/account";
import { publishRecordUpdates } from "../records/ens-writes";
import type { RecordWrite } from "../records/writes";
import { countPrompts, type Step } from "../steps";

/** What follows the creation of agents: one transaction for their Animas, and then their machine. */
export function newAgentSetUpSteps(
  account: WriterAccount,
  { agents: names, anima, runOn }: RecordWrite & { kind: "create-agents" },
): Step[] {
  const { link, wallet, machines } = account;
  const { network } = link;
  async function publishAnimas(): Promise<void> {
    const reader = await getPinnedReader(network);
    const updates = names.map(async (name) =>
      (await readRecord(network, name, RECORD_KEY.anima))
        ? []
        : { name, values: await prepareAnima(getAccountAgent(account, name), reader, anima) },
    );
    await publishRecordUpdates(network, wallet, (await Promise.all(updates)).flat());
  }
  const label = names.length === 1 ? "Publish its Anima" : "Publish their Animas";
  return [
    ...(anima ? [{ label, prompts: countPrompts(wallet), run: publishAnimas }] : []),
    ...(runOn && machines
      ? [{ label: "Seal the keys to the machine", prompts: 0, run: () => machines.assign(names, runOn) }]
      : []),
  ];
}
