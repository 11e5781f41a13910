import { custom } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { fundedSigner } from "@/lib/localnet/local-network.fixture";
import { appendCall } from "@/lib/network/inbox";
import { connectLedger } from "@/lib/network/network";
import { keySigner } from "@/lib/network/signer";
import { encodeDocument } from "@/lib/protocol/document";
import { deriveIdentity } from "./keys/own-key";
import { registrationSteps } from "./publish";
import { deliver } from "./send/delivery";
import { runSteps } from "./steps";
import { noCache } from "./sync/cache";
import { Inbox } from "./sync/inbox";

let count = 0;

/** A registered own-key agent. Its name is the label, made unique. */
export async function newAgent(
  network,
  label,
  { name = `${label}${++count}.eth`, owner, seed = generatePrivateKey() } = {},
) {
  return agentAt({ network, owner: owner ?? (await fundedSigner(network)), name, seed }, 0);
}

async function agentAt(base, generation) {
  const { network, seed, name } = base;
  const identity = await deriveIdentity(seed, name, generation);
  await runSteps(registrationSteps({ ...base, claim: generation === 0, identity: () => identity }));
  return { ...base, generation, identity, signer: keySigner(network, identity.privateKey) };
}

/** The same agent, after its records have moved to its next keys. */
export const rotated = (agent) => agentAt(agent, agent.generation + 1);

export const send = (from, to, text, links = {}) => deliver(from, { to: to.name, text, links });

/** Appends any document to an inbox, with no checks. */
export async function append({ network, signer }, to, document, replyTo?) {
  const root = await network.blobs.upload(
    document instanceof Uint8Array ? document : encodeDocument(document),
  );
  await signer.send(appendCall(network, to.name, root, replyTo));
  return root;
}

export const inboxOf = (agent, options = {}) =>
  new Inbox(agent.network, [agent.identity], { cache: noCache, ...options });

/** Each item as its text, its reason for refusal, or "pending". */
export async function summary(inbox) {
  await inbox.sync();
  return inbox.items().map((item) => item.text ?? item.reason ?? item.state);
}

export const seenBy = (agent) => summary(inboxOf(agent));

/** The same network through an RPC that `intercept` may count, fail or answer. */
export function through(network, intercept) {
  const request = async (call) => (await intercept(call)) ?? network.client.request(call);
  return { ...network, ...connectLedger(network.facts, custom({ request }, { retryCount: 0 })) };
}
