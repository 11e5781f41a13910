import type { Signer } from "@/lib/network/signer";
import { changeBiomeSteps, createBiomeSteps, type Keeper } from "../biomes/steps";
import { lookUp } from "../chain-reader";
import { planAgents } from "../fleet/create";
import { topUp } from "../fleet/gas";
import { rotationSteps } from "../fleet/rotation-steps";
import { writerFor } from "../publish";
import { assertPublished } from "../send/destination";
import { promptsOf, type Step } from "../steps";
import { publishTextSteps } from "../texts/publish";
import { type Account, agentNamed, currentAgent, keepIfNewer } from "./account";
import type { JobContext } from "./job-context";
import { Publication } from "./publication";
import type { RecordWrite } from "./writes";

/** The steps of a write. Each is idempotent: it skips whatever the chain shows to be done. */
export async function planWrite(write: RecordWrite, account: Account, job: JobContext): Promise<Step[]> {
  const { link, wallet } = account;
  const { network } = link;
  const writerOf = (name: string, agent: string): Promise<Signer> =>
    writerFor(network, name, wallet, agentNamed(account, agent).signer);
  const keeperOf = async ({ name, agent }: { name: string; agent: string }): Promise<Keeper> => ({
    name,
    owner: agentNamed(account, agent),
    writer: await writerOf(name, agent),
  });

  switch (write.kind) {
    case "create-biome": {
      const keeper = await keeperOf(write);
      await network.faucet?.(keeper.writer.address);
      return createBiomeSteps(keeper, write.draft, job);
    }
    case "change-biome":
      return changeBiomeSteps(await keeperOf(write), write.change, write.from, job);
    case "text": {
      const { owner: author, writer } = await keeperOf(write);
      return publishTextSteps({ ...write, author }, writer, write.text, write.basedOn, job);
    }
    case "records": {
      const writer = await writerOf(write.agent, write.agent);
      const updates = [{ writer, update: { name: write.agent, values: write.values } }];
      const publication = new Publication(network, job, async () => ({
        updates,
        reads: { records: [], agents: [] },
      }));
      return [{ label: "Publish the records", prompts: promptsOf(writer), run: () => publication.publish() }];
    }
    case "top-up": {
      const run = async () => {
        if (job.state.published) return;
        const agent = await currentAgent(account, await lookUp(network), write.agent);
        await assertPublished(agent);
        await topUp(network, wallet, agent.identity.address);
        await job.save({ published: true });
      };
      return [{ label: "Add gas", prompts: network.faucet ? 0 : promptsOf(wallet), run }];
    }
    case "create-agents": {
      const keyring = account.keyring?.();
      if (!keyring) throw new Error("Unlock the wallet before creating agents.");
      const { steps, identities } = await planAgents({ network, wallet, keyring, names: write.agents }, job);
      const run = async () => keepIfNewer(account, identities);
      return [...steps, { label: "Add them to this device", prompts: 0, run }];
    }
    case "keys":
      return rotationSteps(account, write, job);
  }
}
