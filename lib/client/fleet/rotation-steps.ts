import { assertMayWrite } from "@/lib/network/ens-setters";
import { keySigner, type Signer } from "@/lib/network/signer";
import { RECORD } from "@/lib/protocol/records";
import type { Agent, Identity } from "../agent";
import { lookUp } from "../chain-reader";
import { agentAt, type Link } from "../console";
import { findHoldings } from "../keys/holdings";
import { nextKeyVersion } from "../keys/key-versions";
import type { Keyring } from "../keys/keyring";
import { formerPrivateKeys, nextIdentity } from "../keys/own-key";
import { nextSeededWalletIdentity } from "../keys/wallet-keys";
import { writerFor } from "../publish";
import { assertPublished } from "../send/destination";
import { updateSettings } from "../settings";
import { producing, promptsOf, type Step } from "../steps";
import { moveGas } from "./gas";
import { prepareRotation, publishRotation } from "./rotation";

type Request = {
  link: Link;
  wallet: Signer;
  /** Asked for late, since "Replace all keys" gets its new seed in an earlier step. The SDK has none. */
  keyring?(): Keyring;
  agents: Agent[];
  /** Which of them get new keys. For the others, only what an earlier rotation left undone is done. */
  rotates(identity: Identity): boolean;
  /** Called as soon as the chain has the new keys, before the steps that tidy up. */
  onPublished(identities: Identity[]): void;
};

export function rotationSteps(request: Request): Step[] {
  const { link, wallet, keyring, agents, rotates, onPublished } = request;
  const { network, session } = link;
  const walletSigned = agents.filter(({ identity, signer }) => signer.prompts && rotates(identity));

  const derived = producing("Derive the new keys", 2 * walletSigned.length, async () => {
    const next: Agent[] = [];
    for (const agent of agents)
      next.push(rotates(agent.identity) ? await withNextKeys(request, agent, next) : agent);
    return next;
  });

  // Prepared anew at each attempt, so that a biome is never changed from a version that has passed.
  async function publish(): Promise<void> {
    await publishRotation(network, await prepareRotation(network, wallet, derived.result()));
    onPublished(derived.result().map(({ identity }) => identity));
  }

  async function sweep(): Promise<void> {
    for (const { identity } of derived.result()) {
      const retired = keyring ? formerPrivateKeys(keyring(), identity) : [];
      await Promise.all(retired.map((privateKey) => moveGas(network, privateKey, identity.address)));
    }
  }

  async function resealSettings(): Promise<void> {
    if (!session) return;
    const reachable = derived.result().filter(({ signer }) => !signer.prompts || session.proves(signer));
    for (const agent of reachable) await updateSettings(session, agent, (settings) => settings);
  }

  return [
    derived,
    {
      label: "Publish them, with re-sealed Animas and new biome keys",
      prompts: promptsOf(wallet),
      run: publish,
    },
    { label: "Move the gas", prompts: 0, run: sweep },
    { label: "Re-seal the settings", prompts: 0, run: resealSettings },
  ];
}

async function withNextKeys(
  { link, wallet, keyring }: Request,
  agent: Agent,
  chosen: Agent[],
): Promise<Agent> {
  const { identity, signer, network } = agent;
  const { name } = identity;
  const writer = await writerFor(network, name, wallet, signer);
  // Rotating from keys that are not the published ones would undo a rotation made on another device.
  await Promise.all([
    assertPublished(agent),
    assertMayWrite(network, writer.address, name, RECORD.publicKey),
  ]);
  const seeds = keyring?.();
  if (seeds && identity.origin && !identity.privateKey)
    return agentAt(link, await nextSeededWalletIdentity(seeds, identity), signer);
  if (seeds && identity.origin) {
    const next = await nextIdentity(seeds, identity);
    return agentAt(link, next, keySigner(network, next.privateKey));
  }
  // One wallet may sign for several names, and no two of them may ever share a key.
  const siblings =
    seeds && !identity.privateKey ? (await findHoldings(network, seeds)).map((holding) => holding.name) : [];
  const lookups = await lookUp(network);
  const published = await Promise.all(
    [name, ...siblings].map((each) => lookups.valuesHeld(each, RECORD.publicKey)),
  );
  const taken = [...published.flat(), ...chosen.map((other) => other.identity.keys.publicKey)];
  return agentAt(link, await nextKeyVersion({ signer, name, saved: identity }, taken), signer);
}
