import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { httpError, interceptAgent } from "@/lib/client/agents.fixture";
import { bodyOf } from "@/lib/client/requests/body";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { randomFrom, simulationSeeds } from "@/lib/seed.fixture";
import { eventually } from "../runner.fixture";
import { testTeam } from "./team.fixture";

const ROUNDS = 3;
const KILLS = 4;

/** Under this seed the biome's key changes while a restarted lead is sending its failures. */
const KEY_CHANGE_SEED = 179;

test.for([...simulationSeeds, KEY_CHANGE_SEED])(
  "under seed %i, each round ends with one result or one failure, and no program runs twice for it",
  { timeout: 180_000 },
  async (seed, { onTestFinished }) => {
    const [random, jitter] = [randomFrom(seed), randomFrom(-seed)];
    const mode = random() < 0.7 ? "quorum" : "delegate";
    const settings = { mode, deadline: 3, quorum: random() < 0.3 ? 2 : undefined };
    const { lead, members, biome, asker, run, readFeed } = await testTeam(
      await startTestNetwork(onTestFinished),
      3,
      settings,
    );
    const runs = [];

    async function start(agent, folder?) {
      let isDead = false;
      // Random delays reorder the transactions. One that is on its way when its sender dies still arrives.
      const connected = interceptAgent(agent, async ({ method }) => {
        if (isDead) throw httpError(503);
        if (method === "eth_sendRawTransaction") await sleep(400 * jitter() ** 2);
      });
      async function runTurn(text, { tools }) {
        if (isDead) return;
        runs.push(`${agent.name} ${text}`);
        await sleep(500 * jitter());
        if (agent !== lead || mode === "quorum") return;
        await Promise.allSettled(
          members.map(async ({ name }) => tools.wait(await tools.send({ to: name, text }))),
        );
      }
      const runner = await run(connected, { folder, runTurn, graceMs: 10 });
      async function restart() {
        isDead = true;
        await runner.kill();
        await sleep(600 * jitter());
        return start(agent, runner.folder);
      }
      return { ...runner, restart };
    }
    const runners = await Promise.all([lead, ...members].map((agent) => start(agent)));

    const pauses = (count, ms) => Array.from({ length: count }, () => ms * random());
    const sent = [];
    const asking = async (waits) => {
      for (const [index, ms] of waits.entries()) {
        await sleep(ms);
        // A removal replaces the biome's key, which may refuse a post that is being sent.
        sent.push(await eventually(() => asker.send(biome.name, { markdown: `Question ${index}` })));
      }
    };
    const killing = async (plan) => {
      for (const [ms, victim] of plan) {
        await sleep(ms);
        runners[victim] = await runners[victim].restart();
      }
    };
    const victims = pauses(KILLS, 700).map((ms) => [ms, random() < 0.4 ? 0 : 1 + Math.floor(3 * random())]);
    const removing = sleep(2000 * random()).then(() => biome.change({ remove: [members[0]] }));
    await Promise.all([asking(pauses(ROUNDS, 700)), killing(victims), removing]);

    const results = await Promise.all(
      sent.map((request) => asker.wait(request, { signal: AbortSignal.timeout(60_000) })),
    );
    // A restart sends whatever a runner still had in its journal, so a duplicate would show now.
    for (const [index, runner] of runners.entries()) runners[index] = await runner.restart();
    await sleep(1000);
    await Promise.all(runners.map(({ stop }) => stop()));

    const { posts, requests } = await readFeed();
    const answers = posts.flatMap((post) => {
      const body = bodyOf(post);
      return body?.kind === "final-response" ? `${post.envelope.from} ${body.requestId}` : [];
    });
    expect(answers).toEqual([...new Set(answers)]);
    expect(runs).toEqual([...new Set(runs)]);
    expect(requests.filter(({ round }) => round)).toHaveLength(ROUNDS);
    for (const { requestId, from, answered = [] } of results) {
      expect([from, answers.includes(`${lead.name} ${requestId}`)]).toEqual([lead.name, true]);
      if (mode === "quorum") for (const name of answered) expect(answers).toContain(`${name} ${requestId}`);
    }
  },
);
