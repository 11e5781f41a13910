import { join } from "node:path";
import pLimit from "p-limit";
import { endpointPath } from "@/lib/a2a/endpoint";
import { partsAsText } from "@/lib/a2a/task/prompt";
import { ConsoleSession, sessionClient } from "@/lib/api/console-session";
import { endpointApi } from "@/lib/api/endpoint";
import type { Agent } from "@/lib/client/agent";
import { changeBiomeSteps } from "@/lib/client/biome-admin/steps";
import { createFileCache } from "@/lib/client/cache/file-cache";
import { ConsoleEvents } from "@/lib/client/events/console-events";
import { firstSeedIdentity } from "@/lib/client/identity/keys/seed-keys";
import { claimName, identityToRecords, publishRecords } from "@/lib/client/records/ens-writes";
import { runSteps } from "@/lib/client/steps";
import { Inbox } from "@/lib/client/sync/inbox";
import { readRecord } from "@/lib/network/ens/records";
import type { BlobStore } from "@/lib/network/network";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { newAgentPolicy } from "@/lib/protocol/policy";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Backend } from "@/lib/runner/backend";
import { startRunner } from "@/lib/runner/runner";
import { DEFAULT_LOOP_LIMITS } from "@/lib/runner/sources/messages/loop-guard";
import { openJournal } from "@/lib/runner/state/journal";
import { DEMO_TEAM, type LocalNetwork } from "../local-network";
import { ensureDemoBiome } from "./biome";
import { DEMO_SCRIPTS, type DemoScript } from "./scripts";
import { DEMO_TEAM_SCRIPTS, ensureDemoTeam } from "./team";

type Stop = () => Promise<void>;
type DemoContext = {
  local: LocalNetwork;
  blobs: BlobStore;
  folder: string;
  /** The console's URL for the demo agents themselves. `publicUrl` is the one published in ENS. */
  url: string;
  publicUrl: string;
  onError(agent: string, error: unknown): void;
};

/** Registers the demo agents if needed, and starts runners that answer their messages and A2A tasks. */
export async function startDemoAgents(context: DemoContext, onStop: (stop: Stop) => void): Promise<void> {
  const { local, blobs, url, folder } = context;
  const session = new ConsoleSession({ url, chainId: local.config.chainId });
  const events = new ConsoleEvents({ url, session }, "runner");
  const cache = createFileCache(join(folder, "cache"));
  const inbox = new Inbox({ ...local, blobs }, [], { cache, stallTimeoutMs: 1000 });
  onStop(async () => events.stop());
  const scripts = [...DEMO_SCRIPTS, ...DEMO_TEAM_SCRIPTS];
  for (const script of scripts) {
    const agent = await ensureAgent(context, script);
    inbox.identities = [...inbox.identities, agent.identity];
    onStop(await startDemoRunner({ ...context, session, events, inbox }, agent, script));
  }
  inbox.biomes.named.add(DEMO_TEAM);
  events.follow(scripts.map(({ name }) => name));
}

async function ensureAgent(context: DemoContext, { name, description, skill }: DemoScript): Promise<Agent> {
  const { local, blobs, publicUrl } = context;
  const identity = await firstSeedIdentity({ seed: local.demoSeed, formerSeeds: [] }, name);
  if (!(await readRecord(local, name, RECORD_KEY.publicKey))) {
    const labels = name.split(".");
    for (let count = 2; count <= labels.length; count++)
      await claimName(local, local.operator, labels.slice(-count).join("."));
    const records = { ...identityToRecords(local, identity), [RECORD_KEY.description]: description };
    await publishRecords(local, local.operator, name, records);
  }
  const address = `${publicUrl}${endpointPath(name)}/`;
  if (skill && (await readRecord(local, name, RECORD_KEY.a2aEndpoint)) !== address)
    await publishRecords(local, local.operator, name, { [RECORD_KEY.a2aEndpoint]: address });
  return { identity, signer: createKeySigner(local, identity.privateKey), network: { ...local, blobs } };
}

async function createDemoBackend(local: LocalNetwork, agent: Agent, script: DemoScript): Promise<Backend> {
  const { admitsTo, answer } = script;
  const biomeAdmin = admitsTo && { owner: agent, writer: local.operator, name: admitsTo };
  if (biomeAdmin) await (admitsTo === DEMO_TEAM ? ensureDemoTeam : ensureDemoBiome)(biomeAdmin);
  const admitMutex = pLimit(1);
  return {
    async runTurn({ parts, from }, { signal, send }) {
      const input = partsAsText(parts);
      const respond = () => answer(input, { signal, progress: (text) => send({ type: "progress", text }) });
      if (!biomeAdmin || !from || input.length > 100 || !/^\W*join\W*$/i.test(input))
        return { state: "completed", text: await respond() };
      await admitMutex(() => runSteps(changeBiomeSteps(biomeAdmin, { add: [from] })));
      return { state: "completed", text: `You are in ${admitsTo} now.` };
    },
  };
}

type SharedByRunners = DemoContext & { session: ConsoleSession; events: ConsoleEvents; inbox: Inbox };

async function startDemoRunner(context: SharedByRunners, agent: Agent, script: DemoScript): Promise<Stop> {
  const { local, folder, session, events, inbox } = context;
  const { name, description, skill } = script;
  const onError = (error: unknown) => context.onError(name, error);
  const journal = openJournal(join(folder, "demo", name), local.config.networkId, agent.identity);
  const runner = await startRunner({
    agent,
    session,
    events,
    journal,
    onError,
    backend: await createDemoBackend(local, agent, script),
    concurrency: 256,
    sealed: {
      inbox,
      rules: async () => ({
        policy: newAgentPolicy(),
        consentOf: () => "accepted",
        acceptsOwner: () => true,
      }),
      since: async () => 0,
      // A higher loop limit, because people send a demo agent many messages in a row.
      loopLimits: { ...DEFAULT_LOOP_LIMITS, streak: 500 },
      everyMs: 1000,
    },
  });
  const api = sessionClient(session, agent.signer);
  const { settings } = await api(endpointApi.read, { name });
  if (skill && settings.description !== description)
    await api(endpointApi.edit, { name, body: { description, skills: [skill] } });
  runner.running.catch(onError);
  return async () => {
    await runner.stop();
    journal.close();
  };
}
