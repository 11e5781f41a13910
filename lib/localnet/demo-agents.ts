import pLimit from "p-limit";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import type { Agent } from "@/lib/client/agent";
import { changeBiomeSteps } from "@/lib/client/biomes/steps";
import { firstIdentity } from "@/lib/client/keys/own-key";
import { claimName, publishRecords, recordsOf } from "@/lib/client/publish";
import { runSteps } from "@/lib/client/steps";
import type { EntryCache } from "@/lib/client/sync/cache";
import type { Message } from "@/lib/client/sync/items";
import { ConsoleSession } from "@/lib/network/console-session";
import { readRecord } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import { keySigner } from "@/lib/network/signer";
import { RECORD } from "@/lib/protocol/records";
import { Runner } from "@/lib/runner/runner";
import { ensureDemoBiome } from "./demo-biome";
import { answerInbox } from "./demo-inbox";
import { SCRIPTS, type Script } from "./demo-scripts";
import { DEMO_BIOME, ECHO_AGENT, type LocalNetwork } from "./local-network";

type Stop = () => Promise<void>;
type Place = { local: LocalNetwork; blobs: BlobStore; cache: EntryCache; url: string };

const errorsOf = (name: string) => (error: unknown) => console.error(`${name}: ${explain(error)}`);

/** Registers the demo agents if this network has none yet, and has them answer at both doors. */
export async function startDemoAgents(place: Place, onStop: (stop: Stop) => void): Promise<void> {
  for (const script of SCRIPTS) {
    const agent = await ensureAgent(place, script);
    onStop(await answerMessages(place, agent, script));
    onStop(await answerTasks(place, agent, script));
  }
}

async function ensureAgent({ local, blobs }: Place, { name, description }: Script): Promise<Agent> {
  const identity = await firstIdentity({ seed: local.demoSeed, formerSeeds: [] }, name);
  if (!(await readRecord(local, name, RECORD.publicKey))) {
    for (const each of ["hermes.eth", name]) await claimName(local, local.operator, each);
    await publishRecords(local, local.operator, name, {
      ...recordsOf(local, identity),
      [RECORD.description]: description,
    });
  }
  return { identity, signer: keySigner(local, identity.privateKey), network: { ...local, blobs } };
}

async function answerMessages(
  { local, cache }: Place,
  agent: Agent,
  { name, answer }: Script,
): Promise<Stop> {
  const keeper = name === ECHO_AGENT && { owner: agent, writer: local.operator, name: DEMO_BIOME };
  if (keeper) await ensureDemoBiome(keeper);
  const admitting = pLimit(1);
  async function reply({ text, peer }: Message, signal: AbortSignal): Promise<string> {
    if (!keeper || text.length > 100 || !/^\W*join\W*$/i.test(text)) return answer(text, { signal });
    await admitting(() => runSteps(changeBiomeSteps(keeper, { add: [peer] })));
    return `${await answer(text, { signal })}\n\nYou are in ${DEMO_BIOME} now.`;
  }
  return answerInbox(agent, { cache, reply, onError: errorsOf(name) });
}

async function answerTasks(
  { local, url }: Place,
  { signer }: Agent,
  { name, description, skill, answer }: Script,
): Promise<Stop> {
  const session = new ConsoleSession({ url, chainId: local.facts.chainId });
  const runner = new Runner({
    session,
    signer,
    agent: name,
    name: "demo",
    concurrency: 256,
    onError: errorsOf(name),
    async backend({ parts }, { signal, send }) {
      const progress = (text: string) => send({ type: "progress", text });
      return { state: "completed", text: await answer(partsAsText(parts), { signal, progress }) };
    },
  });
  await runner.connect();
  const json = { description, skills: [skill] };
  const path = `/api/agents/${name}/endpoint`;
  const { settings } = await (await session.request(signer, path)).json();
  if (settings.description !== description) await session.request(signer, path, { method: "PATCH", json });
  runner.run().catch(errorsOf(name));
  return () => runner.stop();
}
