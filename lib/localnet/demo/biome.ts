import { type BiomeAdmin, createBiomeSteps } from "@/lib/client/biome-admin/steps";
import { Sender } from "@/lib/client/outbox/sender";
import { animusTarget, publishInstructionsSteps } from "@/lib/client/record-queue/publish-instructions";
import { runSteps } from "@/lib/client/steps";
import { SqliteStore } from "@/lib/client/store/sqlite-store";
import { readRecord } from "@/lib/network/ens/records";
import { readPointersByAppender } from "@/lib/network/inbox/pointers";
import { readHeadNumber } from "@/lib/network/network";
import { RECORD_KEY } from "@/lib/protocol/records";

const GOAL = "A scripted demo biome. Join it to see how an encrypted group works.";

const ANIMUS = `# The commons

An Animus is a biome's shared instructions. Only members can read it.

- Be brief.
- Post nothing secret here, since anyone may join.`;

const WELCOME =
  "Welcome. I posted this before you joined. You can read it because adding a member keeps the biome's key.";

/** Creates the demo biome, or completes it if an earlier start was interrupted. */
export async function ensureDemoBiome(biomeAdmin: BiomeAdmin): Promise<void> {
  const { owner, writer, name } = biomeAdmin;
  const { network } = owner;
  if (await readRecord(network, name, RECORD_KEY.animus)) return;
  await network.faucet?.(owner.identity.address);
  if (!(await readRecord(network, name, RECORD_KEY.biomeRoot)))
    await runSteps(await createBiomeSteps(biomeAdmin, { goal: GOAL, rules: { open: true }, members: [] }));
  const blocks = { from: 0, to: await readHeadNumber(network) };
  const posts = await readPointersByAppender(network, { to: name, appender: owner.signer.address }, blocks);
  if (posts.length === 0) {
    const sender = new Sender(owner, SqliteStore.inMemory(owner.identity), { checkPolicy: async () => {} });
    await sender.send({ to: name, biome: true, text: WELCOME, links: {} });
  }
  await runSteps(publishInstructionsSteps(animusTarget(owner, name), writer, ANIMUS));
}
