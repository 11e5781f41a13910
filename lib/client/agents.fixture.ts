import { custom, HttpRequestError, RpcRequestError } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { fundedSigner } from "@/lib/localnet/local-network.fixture";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { createChainClient } from "@/lib/network/network";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { encodeDocument } from "@/lib/protocol/document";
import { changeBiomeSteps, createBiomeSteps } from "./biome-admin/steps";
import { currentBiomeVersion, readBiomeHistory } from "./biomes/history";
import { noCache } from "./cache/cache";
import { getPinnedReader } from "./chain/chain-reader";
import { firstSeedIdentity, nextSeedIdentity } from "./identity/keys/seed-keys";
import { deliver } from "./outbox/outbox.fixture";
import { registrationSteps } from "./records/ens-writes";
import { runSteps } from "./steps";
import { Inbox } from "./sync/inbox";

let count = 0;

/** Registers an agent that has its own private key. Its name is `label` plus a counter. */
export async function newAgent(
  network,
  label,
  { name = `${label}${++count}.eth`, owner, seed = generatePrivateKey() } = {},
) {
  return agentAt({ network, owner: owner ?? (await fundedSigner(network)), name, seed, formerSeeds: [] });
}

async function agentAt(base, before?) {
  const { network, name } = base;
  const identity = await (before ? nextSeedIdentity(base, before) : firstSeedIdentity(base, name));
  await runSteps(registrationSteps({ ...base, claim: !before, identity: () => identity }));
  return { ...base, identity, signer: createKeySigner(network, identity.privateKey) };
}

/** Rotates the agent's keys, and returns it with the new identity. */
export const rotateAgent = (agent) => agentAt(agent, agent.identity);

export const send = (from, to, text, links = {}) => deliver(from, { to: to.name, text, links });

/** Appends any document to an inbox, with no checks. */
export async function append({ network, signer }, to, document, replyTo?) {
  const root = await network.blobs.upload(
    document instanceof Uint8Array ? document : encodeDocument(document),
  );
  await signer.send(buildAppendCall(network, to.name, root, replyTo));
  return root;
}

export const inboxOf = (agent, options = {}) =>
  new Inbox(agent.network, [agent.identity], { cache: noCache, ...options });

/** Syncs, and returns each item's text, its refusal reason, or "pending". */
export async function syncAndSummarize(inbox) {
  await inbox.sync();
  return inbox.items().map((item) => item.text ?? item.reason ?? item.state);
}

export const seenBy = (agent) => syncAndSummarize(inboxOf(agent));

/** The same network, with an `intercept` hook that can count, fail or answer each RPC call. */
export function interceptNetwork(network, intercept) {
  const request = async (call) => (await intercept(call)) ?? network.client.request(call);
  return { ...network, ...createChainClient(network.config, custom({ request }, { retryCount: 0 })) };
}

/** The same agent, with all its RPC calls and transactions going through `intercept`. */
export function interceptAgent(agent, intercept) {
  const network = interceptNetwork(agent.network, intercept);
  return { ...agent, network, signer: createKeySigner(network, agent.identity.privateKey) };
}

export const nodeError = (code, message) =>
  new RpcRequestError({ body: {}, url: "", error: { code, message } });

export const httpError = (status, headers = {}) =>
  new HttpRequestError({ url: "", status, headers: new Headers(headers) });

/** Creates a biome, and returns helpers to change it, post in it and read it as any agent. */
export async function newBiome(owner, members = [], name = `lab${++count}.${owner.name}`) {
  const keeperOf = (agent) => ({ owner: agent, writer: owner.owner, name });
  await runSteps(
    await createBiomeSteps(keeperOf(owner), { goal: "Test", rules: {}, members: namesOf(members) }),
  );
  const history = async () => readBiomeHistory(await getPinnedReader(owner.network), name);
  return {
    name,
    keeperOf,
    history,
    current: async () => currentBiomeVersion(await history()),
    change: ({ add = [], remove = [], ...rest }, by = owner) =>
      runSteps(changeBiomeSteps(keeperOf(by), { add: namesOf(add), remove: namesOf(remove), ...rest })),
    post: (from, text) => deliver(from, { to: name, biome: true, text, links: {} }),
    async seenBy(agent) {
      const inbox = inboxOf(agent);
      inbox.biomes.named.add(name);
      return syncAndSummarize(inbox);
    },
  };
}

export const namesOf = (agents) => agents.map(({ name }) => name);
