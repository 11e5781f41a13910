import { once } from "node:events";
import { encodeFunctionData, parseAbi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { expect, onTestFinished, vi } from "vitest";
import { sessionClient } from "@/lib/api/console-session";
import { ActivityClient, sendDecision } from "@/lib/client/activity/activity-client";
import { inboxOf, newAgent, rotateAgent } from "@/lib/client/agents.fixture";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { EventHub } from "@/lib/client/events/event-hub";
import { deliver } from "@/lib/client/outbox/outbox.fixture";
import { AgentSettings } from "@/lib/client/settings/agent-settings";
import { changeConsent } from "@/lib/client/settings/changes";
import { mapStore } from "@/lib/client/store/store.fixture";
import type { Inbox } from "@/lib/client/sync/inbox";
import { fundedSigner, scratchFolder } from "@/lib/localnet/local-network.fixture";
import { LATEST_POSITION, ownerPairAt } from "@/lib/network/ens/ownership/periods";
import { readOwnershipPair } from "@/lib/network/ens/ownership/read-ownership";
import { TransientError } from "@/lib/network/errors";
import { readHeadNumber } from "@/lib/network/network";
import { namehash } from "@/lib/protocol/namehash";
import { newAgentPolicy } from "@/lib/protocol/policy";
import { Asker } from "@/lib/sdk/asker";
import { TurnReader } from "@/lib/server/activity/read";
import { readAgentSettings, writeAgentSettings } from "@/lib/server/agents/agent-settings";
import { copyDatabase } from "@/lib/server/db/copy-database";
import { testDatabase } from "@/lib/server/db/database.fixture";
import { setMetadata } from "@/lib/server/db/metadata";
import { activitySyncRoute, decideRoute } from "@/lib/server/routes/activity";
import {
  claimTurnsRoute,
  heartbeatRoute,
  messageStepRoute,
  runnerReportRoute,
} from "@/lib/server/routes/runners";
import { readTask, readTaskEvents } from "@/lib/server/tasks/task";
import { TaskLog } from "@/lib/server/tasks/task-log";
import { SECRET, submitText } from "@/lib/server/tasks/task-log.fixture";
import { parseAllowedName, pinAllowedOwners, readAdmissionRules } from "./consent/rules";
import { startRunner } from "./runner";
import { openJournal } from "./state/journal";
import { ToolServer } from "./tools/tool-server";
import { createToolOpener } from "./tools/turn-tools";

vi.mock("@/lib/server/auth/operator", () => ({
  requireEndpoint: async ({ params }) => ({
    id: "agent",
    name: params.name,
    stored: true,
    settings: { enabled: true },
    runnerSeenAt: Date.now(),
  }),
}));

const ROUTES = {
  claim: claimTurnsRoute,
  report: runnerReportRoute,
  heartbeat: heartbeatRoute,
  messages: messageStepRoute,
  activity: activitySyncRoute,
  decisions: decideRoute,
};

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** The console's real routes for runners, on a real database, with no HTTP and no sign-in. */
export async function testConsole() {
  const clock = { ahead: 0 };
  const logOn = (db) => new TaskLog(db, { secret: SECRET, now: () => Date.now() + clock.ahead });
  let log = logOn(await testDatabase());
  let serving = new AbortController();

  async function answer(path, { json, method, signal }) {
    const [, name, route] = /agents\/(.*?)\/(?:work\/)?(.*)/.exec(path);
    const { db } = log;
    if (route === "settings" && method !== "PUT") return readAgentSettings(db, name);
    if (route === "settings")
      return { saved: await writeAgentSettings(db, name, json.revision, json.sealed) };
    const bytes = Buffer.from(JSON.stringify(json));
    const request = {
      headers: new Headers({ "content-length": `${bytes.length}` }),
      body: { values: () => [bytes] },
      signal: AbortSignal.any([serving.signal, signal]),
    };
    const call = { db, config: {}, taskLog: log, settings: { A2A_TASK_DEADLINE: 60 }, request };
    return ROUTES[route].run(call, { name });
  }

  /** `blocks` selects the requests that fail as if the console were down. */
  function connect() {
    const session = {
      blocks: (_path, _json) => false,
      requests: [],
      connection: new AbortController(),
      async signIn() {},
      async request(_, path, request = {}) {
        const down = new TransientError("No console answers.");
        if (session.blocks(path, request.json)) throw down;
        session.requests.push({ path, json: request.json });
        const signal = AbortSignal.any([session.connection.signal, request.signal].filter(Boolean));
        const value = await answer(path, { ...request, signal });
        if (path.endsWith("claim") && session.blocks(path, request.json)) throw down;
        return Response.json(value);
      },
    };
    return session;
  }

  return {
    clock,
    connect,
    db: () => log.db,
    give: async (text, more) => (await submitText(log, text, more)).task.id,
    async task(id) {
      const [{ record }, events] = await Promise.all([readTask(log.db, id), readTaskEvents(log.db, id)]);
      const texts = (wanted) => events.flatMap(({ type, text }) => (type === wanted ? text : []));
      return {
        state: record.state,
        reply: texts("text").join(""),
        reason: events.findLast(({ reason }) => reason)?.reason,
      };
    },
    /** An agent's records, oldest first, as its owner reads them. */
    async turnsOf({ identity }) {
      const reader = new TurnReader(log.db, [{ id: "agent", name: identity.name }]);
      const subjects = (await log.db.selectFrom("turns").select("subject").execute()).map(
        ({ subject }) => subject,
      );
      const api = async () => ({ turns: await reader.bySubject(subjects, true) });
      const turns = await new ActivityClient(api, [identity]).bySubject(["all"]);
      return turns.sort((a, b) => a.startedAt - b.startedAt || a.id.localeCompare(b.id));
    },
    decide: (agent, turn, action) =>
      sendDecision(sessionClient(connect(), agent.signer), agent, turn, action),
    changeSettings: (agent, change) =>
      new AgentSettings({ agent, session: connect(), store: mapStore() }).change(change),
    /** Backs up the database, and returns a function that restores it. */
    async backup() {
      const copy = await testDatabase();
      await copyDatabase(log.db, copy);
      return async () => {
        await setMetadata(copy, "restoredAt", `${Date.now()}`);
        log = logOn(copy);
        serving.abort();
        serving = new AbortController();
      };
    },
    /** Accepts or blocks a name as the dashboard does, or with `withOwner: false` as version 0.1.0 did. */
    async setConsent(agent, peer, consent, { withOwner = true } = {}) {
      const [own, other] = await readOwnershipPair(await getPinnedReader(agent.network), agent.name, peer);
      const id = withOwner ? ownerPairAt(own, other, LATEST_POSITION).id : undefined;
      const settings = new AgentSettings({ agent, session: connect(), store: mapStore() });
      expect((await settings.change(changeConsent(peer, consent, id))).status).toBe("saved");
    },
  };
}

const clientOf = (agent) => ({
  agent,
  policyForSending: async () => newAgentPolicy(),
  send: (recipient, text, { thread }) => deliver(agent, { ...recipient, text, links: { thread } }),
});

/** An asker for an agent that needs no runner. `ask` sends a request, and waits for its result. */
export function askerOf(agent) {
  const inbox = inboxOf(agent);
  const asker = new Asker({ client: clientOf(agent), inbox: () => inbox });
  const ask = async ({ name }, markdown, more = {}) =>
    asker.wait(await asker.send(name, { markdown, ...more }));
  return Object.assign(asker, { ask });
}

/** A whole runner, wired as in the `run` command. It answers "Re: <text>" unless `runTurn` overrides it. */
export async function testRunner(
  hermes,
  agent,
  {
    folder = scratchFolder(onTestFinished),
    allow = [],
    runTurn,
    tasksOnly,
    loopLimits,
    graceMs,
    ...more
  } = {},
) {
  const session = hermes.connect();
  const [turns, notices, strangers] = [[], [], []];
  const state = { policy: undefined };
  const onNotice = (text) => notices.push(text);
  const settings = new AgentSettings({ agent, session, store: mapStore() });
  const readSettings = async () => ({
    ...(await settings.read()),
    ...(state.policy && { policy: await state.policy }),
  });
  const client = { ...clientOf(agent), settings, readSettings };
  const journal = openJournal(folder, "net", agent.identity, onNotice);
  const allowed = allow.map(parseAllowedName);
  const pins = await pinAllowedOwners(client, journal, allowed);
  let inbox: Inbox;
  function connection() {
    inbox = inboxOf(agent, { discover: true });
    return { agent, inbox };
  }
  const rules = () => readAdmissionRules(client, { allowed, pins });
  const reading = { client, inbox: () => inbox };
  const host = { ...reading, rules, asker: new Asker(reading), peers: { list: async () => [] } };
  const runner = await startRunner({
    agent,
    session,
    events: new EventHub(),
    journal,
    onNotice,
    onError: (error) => notices.push(String(error)),
    concurrency: 4,
    heartbeatMs: 120,
    graceMs,
    readSettings,
    openTools: createToolOpener(host, new ToolServer(), (error) => notices.push(String(error))),
    backend: {
      async runTurn(input, turnContext) {
        const { parts, contextId, history } = input;
        const { text } = parts[0];
        turns.push({ text, contextId, history: history.map((line) => line.text.split("\n").at(-1)) });
        return (
          (await Promise.race([runTurn?.(text, turnContext, input), once(turnContext.signal, "abort")])) ?? {
            state: "completed",
            text: `Re: ${text}`,
          }
        );
      },
    },
    sealed: tasksOnly
      ? undefined
      : {
          ...connection(),
          reconnect: async () => connection(),
          rules,
          since: () => readHeadNumber(agent.network),
          loopLimits: loopLimits ?? { chain: 10, streak: 50 },
          everyMs: 80,
          onStranger: (stranger) => strangers.push(stranger),
        },
    ...more,
  });
  let stopping: Promise<void>;
  function stop() {
    stopping ??= runner.stop().then(() => journal.close());
    return stopping;
  }
  onTestFinished(() => {
    session.blocks = () => false;
    return stop();
  });
  return {
    ...runner,
    ...{ session, journal, folder, state, turns, notices, strangers, stop },
    texts: () => turns.map(({ text }) => text),
    /** Blocks all of this runner's requests to the console, as if it had died or were suspended. */
    cutOff() {
      session.blocks = () => true;
      session.connection.abort();
      session.connection = new AbortController();
    },
    /** Ends the runner as a power cut would: nothing more reaches the console or the journal. */
    async kill() {
      this.cutOff();
      Object.assign(journal, { putAll: () => true, delete() {} });
      await stop();
    },
    says: (words) => eventually(() => expect(notices.join("\n")).toContain(words)),
  };
}

/** A promise that the test resolves by calling `open`. */
export function gate() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  onTestFinished(() => open());
  return { opened, open };
}

/** The texts that an agent has received. A rejected pointer is listed as its reason. */
export async function receivedBy(agent, inbox = inboxOf(agent)) {
  await inbox.sync();
  return inbox
    .items()
    .filter((item) => !item.envelope || !isOwnMessage(item))
    .map((item) => item.text ?? item.reason ?? item.state);
}

export function receives(agent, texts) {
  const inbox = inboxOf(agent);
  return eventually(async () => expect(await receivedBy(agent, inbox)).toEqual(texts));
}

/** Gives a name to a new wallet, and leaves its records as they are. */
export async function transfer(network, from, name) {
  const to = await fundedSigner(network);
  const abi = parseAbi(["function setOwner(bytes32 node, address owner)"]);
  const data = encodeFunctionData({ abi, args: [namehash(name), to.address] });
  await from.send({ to: network.config.contracts.ensRegistry, data });
  return to;
}

/** The agent that a name's new owner makes of it, with keys of its own. */
export async function takeOver(agent, owner) {
  const next = await rotateAgent({ ...agent, owner, seed: generatePrivateKey() });
  return { ...next, identity: { ...next.identity, formerKeys: [], formerAddresses: [] } };
}

export const sell = async (agent) => takeOver(agent, await transfer(agent.network, agent.owner, agent.name));

export const agentsOn = (network, ...labels) => Promise.all(labels.map((label) => newAgent(network, label)));
