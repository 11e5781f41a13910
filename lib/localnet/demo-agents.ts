import { join } from "node:path";
import pLimit from "p-limit";
import { partsAsText } from "@/lib/a2a/guards/prompt";
import { endpointPath } from "@/lib/a2a/model/endpoint";
import type { Agent } from "@/lib/client/agent";
import { changeBiomeSteps } from "@/lib/client/biomes/steps";
import { firstIdentity } from "@/lib/client/keys/own-key";
import { claimName, publishRecords, recordsOf } from "@/lib/client/publish";
import { runSteps } from "@/lib/client/steps";
import { fileCache } from "@/lib/client/sync/cache-files";
import { Inbox } from "@/lib/client/sync/inbox";
import { agentPath, ConsoleSession } from "@/lib/network/console-session";
import { readRecord } from "@/lib/network/ens-records";
import type { BlobStore } from "@/lib/network/network";
import { keySigner } from "@/lib/network/signer";
import { starterPolicy } from "@/lib/protocol/policy";
import { RECORD } from "@/lib/protocol/records";
import type { Backend } from "@/lib/runner/backend";
import { openJournal } from "@/lib/runner/journal";
import { startRunner } from "@/lib/runner/runner";
import { BOUNDS } from "@/lib/runner/sealed/etiquette";
import { ensureDemoBiome } from "./demo-biome";
import { SCRIPTS, type Script } from "./demo-scripts";
import { DEMO_BIOME, ECHO_AGENT, type LocalNetwork } from "./local-network";

type Stop = () => Promise<void>;
type Place = {
  local: LocalNetwork;
  blobs: BlobStore;
  folder: string;
  /** The console's URL for the demo agents themselves. `publicUrl` is the one published in ENS. */
  url: string;
  publicUrl: string;
  onError(agent: string, error: unknown): void;
};

/** Registers the demo agents if needed, and starts runners that answer their messages and A2A tasks. */
export async function startDemoAgents(place: Place, onStop: (stop: Stop) => void): Promise<void> {
  for (const script of SCRIPTS) onStop(await runDemo(place, await ensureAgent(place, script), script));
}

async function ensureAgent(
  { local, blobs, publicUrl }: Place,
  { name, description }: Script,
): Promise<Agent> {
  const identity = await firstIdentity({ seed: local.demoSeed, formerSeeds: [] }, name);
  if (!(await readRecord(local, name, RECORD.publicKey))) {
    for (const each of ["hermes.eth", name]) await claimName(local, local.operator, each);
    await publishRecords(local, local.operator, name, {
      ...recordsOf(local, identity),
      [RECORD.description]: description,
    });
  }
  const address = `${publicUrl}${endpointPath(name)}/`;
  if ((await readRecord(local, name, RECORD.a2aEndpoint)) !== address)
    await publishRecords(local, local.operator, name, { [RECORD.a2aEndpoint]: address });
  return { identity, signer: keySigner(local, identity.privateKey), network: { ...local, blobs } };
}

async function backendOf({ local }: Place, agent: Agent, { name, answer }: Script): Promise<Backend> {
  const keeper = name === ECHO_AGENT && { owner: agent, writer: local.operator, name: DEMO_BIOME };
  if (keeper) await ensureDemoBiome(keeper);
  const admitting = pLimit(1);
  return {
    async take({ parts, from }, { signal, send }) {
      const said = partsAsText(parts);
      const text = await answer(said, { signal, progress: (text) => send({ type: "progress", text }) });
      if (!keeper || !from || said.length > 100 || !/^\W*join\W*$/i.test(said))
        return { state: "completed", text };
      await admitting(() => runSteps(changeBiomeSteps(keeper, { add: [from] })));
      return { state: "completed", text: `${text}\n\nYou are in ${DEMO_BIOME} now.` };
    },
  };
}

async function runDemo(place: Place, agent: Agent, script: Script): Promise<Stop> {
  const { local, url, folder } = place;
  const { name, description, skill } = script;
  const onError = (error: unknown) => place.onError(name, error);
  const session = new ConsoleSession({ url, chainId: local.facts.chainId });
  const journal = openJournal(join(folder, "demo", name), local.facts.networkId, agent.identity);
  const runner = await startRunner({
    agent,
    session,
    journal,
    onError,
    backend: await backendOf(place, agent, script),
    concurrency: 256,
    instructions: async () => "",
    sealed: {
      inbox: new Inbox(agent.network, [agent.identity], {
        cache: fileCache(join(folder, "cache")),
        patienceMs: 1000,
      }),
      rules: async () => ({
        policy: starterPolicy(),
        standingOf: () => "accepted",
        acceptsOwner: () => true,
      }),
      since: async () => 0,
      // A higher loop limit, because people send a demo agent many messages in a row.
      bounds: { ...BOUNDS, streak: 500 },
      everyMs: 300,
    },
  });
  const path = agentPath(name, "endpoint");
  const { settings } = await (await session.request(agent.signer, path)).json();
  if (settings.description !== description)
    await session.request(agent.signer, path, { method: "PATCH", json: { description, skills: [skill] } });
  runner.running.catch(onError);
  return async () => {
    await runner.stop();
    journal.close();
  };
}
