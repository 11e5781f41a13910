import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import { fundedSigner, scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { buildAppendCall, readPointersByAppender } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH, readHeadNumber } from "@/lib/network/network";
import { createDirectEnvelope } from "@/lib/protocol/envelope";
import { randomFrom, simulationSeeds } from "@/lib/seed.fixture";
import { allIdentityAddresses, toAgentAuthor } from "../agent";
import { append, inboxOf, interceptNetwork, newAgent, newBiome, rotateAgent } from "../agents.fixture";
import { isMessage } from "./items";
import { FaultInjector, SimulatedClient } from "./simulation.fixture";

const STEPS = 40;

test.for(simulationSeeds)(
  "under seed %i, each client ends with exactly the true messages",
  { timeout: 180_000 },
  async (seed, { onTestFinished }) => {
    const chain = await startTestNetwork(onTestFinished);
    // anvil cannot roll back while it is mining.
    const miner = pLimit(1);
    const network = interceptNetwork(chain, (call) =>
      call.method === "eth_sendRawTransaction" ? miner(() => chain.client.request(call)) : undefined,
    );
    // The script has its own random generator, so it is the same however the clients' calls interleave.
    const [random, faults] = [randomFrom(seed), new FaultInjector(randomFrom(-seed))];
    const pick = (list) => list[Math.floor(random() * list.length)];
    const agents = [await newAgent(network, "a"), await newAgent(network, "b"), await newAgent(network, "c")];
    const biome = await newBiome(agents[0], agents.slice(1));
    const mallory = { network, signer: await fundedSigner(network) };
    const clients = agents.map((agent) =>
      new SimulatedClient(faults, scratchFolder(onTestFinished)).open(agent),
    );
    const truth = [];
    const settled = { upTo: await readHeadNumber(network) };

    function write(client, to, isPost) {
      const text = `message ${truth.length}`;
      truth.push({ from: client.agent.name, to, text });
      client.send({ to, text, biome: isPost });
    }
    const acts = {
      send: (client, other) => write(client, other.agent.name, false),
      post: (client) => write(client, biome.name, true),
      poll: (client) => client.poll(),
      wait: () => sleep(150),
      async restart(client) {
        await client.close();
        client.open(client.agent);
      },
      async rotate(client) {
        await client.close();
        client.open(await rotateAgent(client.agent));
        settled.upTo = await readHeadNumber(network);
      },
      async reorganise(_client, _other, size) {
        const depth = Math.min(1 + Math.floor(size * 4), (await readHeadNumber(network)) - settled.upTo);
        if (depth > 0) await miner(() => chain.rollBack(depth));
      },
      async finalise() {
        await miner(() => chain.mine(FINALITY_DEPTH + 2));
        settled.upTo = await readHeadNumber(network);
      },
      async forge({ agent }, { agent: { name: to, identity } }) {
        const author = { ...toAgentAuthor(agent), signText: mallory.signer.signText };
        const envelope = await createDirectEnvelope(author, {
          to,
          publicKey: identity.keys.publicKey,
          text: "forged",
        });
        await append(mallory, { name: to }, envelope);
      },
      async replay(client) {
        const inbox = inboxOf(client.agent);
        await inbox.sync();
        const last = inbox.items().findLast(isMessage);
        if (last) await mallory.signer.send(buildAppendCall(network, last.envelope.to, last.pointer.root));
      },
      junk: ({ agent }) => mallory.signer.send(buildAppendCall(network, agent.name, generatePrivateKey())),
    };
    const weights = {
      send: 8,
      post: 2,
      poll: 10,
      wait: 6,
      restart: 3,
      rotate: 1.5,
      reorganise: 4,
      finalise: 0.5,
      forge: 1,
      replay: 1,
      junk: 1,
    };
    const deck = Object.entries(weights).flatMap(([act, weight]) => Array(2 * weight).fill(act));
    for (let step = 0; step < STEPS; step++) {
      const client = pick(clients);
      await acts[pick(deck)](client, pick(clients.filter((other) => other !== client)), random());
    }

    faults.heal();
    const textsOf = (messages) => messages.map(({ text }) => text).sort();
    const expected = agents.map(({ name }) =>
      textsOf(truth.filter(({ from, to }) => [from, to].includes(name) || to === biome.name)),
    );
    async function outcome() {
      for (const client of clients) await client.poll();
      const busy = clients
        .flatMap(({ page }) => page.items)
        .filter(({ progress }) => progress.status !== "done");
      return { texts: clients.map(({ messages }) => textsOf(messages)), busy };
    }
    await expect.poll(outcome, { timeout: 60_000 }).toEqual({ texts: expected, busy: [] });
    for (const client of clients) await client.close();

    // Each message was appended once, and a client that went through the faults agrees with a fresh one.
    const range = { from: 0, to: await readHeadNumber(network) };
    for (const { agent, messages } of clients) {
      const reads = allIdentityAddresses(agent.identity).flatMap((appender) =>
        [...agents, biome].map(({ name: to }) => readPointersByAppender(network, { to, appender }, range)),
      );
      expect((await Promise.all(reads)).flat()).toHaveLength(
        truth.filter(({ from }) => from === agent.name).length,
      );
      const fresh = inboxOf(agent, { discover: true });
      await fresh.sync();
      expect(messages.map(({ id }) => id)).toEqual(
        fresh
          .items()
          .filter(isMessage)
          .map(({ id }) => id),
      );
    }
  },
);
