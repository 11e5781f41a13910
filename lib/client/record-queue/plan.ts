import type { Signer } from "@/lib/network/rpc/signer";
import { planNewAgents } from "../agents/create";
import { retirementSteps } from "../agents/retire";
import { keyRotationSteps } from "../agents/rotation/steps";
import { newAgentSetUpSteps } from "../agents/set-up";
import { type BiomeAdmin, changeBiomeSteps, createBiomeSteps } from "../biome-admin/steps";
import { getPinnedReader } from "../chain/chain-reader";
import { assertKeysPublished } from "../identity/published-keys";
import {
  getAccountAgent,
  loadCurrentAgent,
  saveIdentitiesIfNewer,
  type WriterAccount,
} from "../records/account";
import { chooseRecordWriter } from "../records/ens-writes";
import { topUpGas } from "../records/gas";
import type { RecordJobContext } from "../records/job-context";
import { NO_UPDATES, RecordPublisher } from "../records/publisher";
import type { RecordWrite } from "../records/writes";
import { countPrompts, type Step } from "../steps";
import { publishInstructionsSteps } from "./publish-instructions";

/** The steps of a write. Each is idempotent: it skips whatever the chain shows to be done. */
export async function planRecordWrite(
  write: RecordWrite,
  account: WriterAccount,
  job: RecordJobContext,
): Promise<Step[]> {
  const { link, wallet } = account;
  const { network } = link;
  const writerOf = (name: string, agent: string): Promise<Signer> =>
    chooseRecordWriter(network, name, wallet, getAccountAgent(account, agent).signer);
  const adminOf = async ({ name, agent }: { name: string; agent: string }): Promise<BiomeAdmin> => ({
    name,
    owner: getAccountAgent(account, agent),
    writer: await writerOf(name, agent),
  });

  switch (write.kind) {
    case "create-biome": {
      const admin = await adminOf(write);
      await network.faucet?.(admin.writer.address);
      return createBiomeSteps(admin, write.draft, job);
    }
    case "change-biome":
      return changeBiomeSteps(await adminOf(write), write.change, write.from, job);
    case "text": {
      const { owner: author, writer } = await adminOf(write);
      return publishInstructionsSteps({ ...write, author }, writer, write.text, write.basedOn, job);
    }
    case "records": {
      const writer = await writerOf(write.agent, write.agent);
      const updates = [{ writer, update: { name: write.agent, values: write.values } }];
      const publisher = new RecordPublisher(network, job, async () => ({ ...NO_UPDATES, updates }));
      const run = () => publisher.publish();
      return [{ label: "Publish the records", prompts: countPrompts(writer), run }];
    }
    case "top-up": {
      const run = async () => {
        if (job.state.published) return;
        const agent = await loadCurrentAgent(account, await getPinnedReader(network), write.agent);
        await assertKeysPublished(agent);
        await topUpGas(network, wallet, agent.identity.address);
        await job.save({ published: true });
      };
      return [{ label: "Add gas", prompts: network.faucet ? 0 : countPrompts(wallet), run }];
    }
    case "create-agents": {
      const keyring = account.keyring?.();
      if (!keyring) throw new Error("Unlock the wallet before creating agents.");
      const request = { network, wallet, keyring, names: write.agents };
      const { steps, identities } = await planNewAgents(request, job);
      const run = async () => saveIdentitiesIfNewer(account, identities);
      return [
        ...steps,
        { label: "Add them to this device", prompts: 0, run },
        ...newAgentSetUpSteps(account, write),
      ];
    }
    case "retire":
      return retirementSteps(account, write.agent);
    case "keys":
      return keyRotationSteps(account, write, job);
  }
}
