import { assertMayWrite } from "@/lib/network/ens-setters";
import { keySigner, type Signer } from "@/lib/network/signer";
import { tryNormalizeName } from "@/lib/protocol/names";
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
import type { AgentSettings } from "../settings/agent-settings";
import type { Settings } from "../settings/settings";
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
  /** Biomes that the caller knows of, for when the directory cannot find them all. */
  biomes?: string[];
  /** Gives nothing where there is no console. */
  settingsOf(agent: Agent): AgentSettings | Promise<AgentSettings | undefined>;
  /** Called as soon as the chain has the new keys, before the steps that tidy up. */
  onPublished(identities: Identity[]): void;
};

export function rotationSteps(request: Request): Step[] {
  const { link, wallet, keyring, agents, rotates, biomes = [], settingsOf, onPublished } = request;
  const { network, session } = link;
  const walletSigned = agents.filter(({ identity, signer }) => signer.prompts && rotates(identity));

  const derived = producing("Derive the new keys", 2 * walletSigned.length, async () => {
    const next: Agent[] = [];
    for (const agent of agents)
      next.push(rotates(agent.identity) ? await withNextKeys(request, agent, next) : agent);
    return next;
  });

  const mayUseSession = ({ signer }: Agent) => !signer.prompts || session?.proves(signer);

  /** `holders` have the keys that the names publish at this moment, since only those reach the settings. */
  async function knownBiomes(holders: Agent[]): Promise<string[]> {
    const settings = await Promise.all(
      holders.filter(mayUseSession).map(async (agent) => (await settingsOf(agent))?.read()),
    );
    return [...biomes, ...settings.flatMap((each) => (each ? namesIn(each) : []))];
  }

  let everyBiomeDone = false;

  // Prepared anew at each attempt, so that a biome is never changed from a version that has passed.
  async function publish(): Promise<void> {
    // Settings that cannot be read must not hold up the new keys. The last step reads them again.
    const known = () => knownBiomes(agents).catch(() => biomes);
    const rotation = await prepareRotation(network, wallet, derived.result(), known);
    await publishRotation(network, rotation);
    everyBiomeDone = rotation.searched && rotation.unreadable.length === 0;
    onPublished(derived.result().map(({ identity }) => identity));
  }

  async function sweep(): Promise<void> {
    for (const { identity } of derived.result()) {
      const retired = keyring ? formerPrivateKeys(keyring(), identity) : [];
      await Promise.all(retired.map((privateKey) => moveGas(network, privateKey, identity.address)));
    }
  }

  async function resealSettings(): Promise<void> {
    for (const agent of derived.result().filter(mayUseSession)) await (await settingsOf(agent))?.save();
  }

  async function finishBiomes(): Promise<void> {
    if (everyBiomeDone) return;
    const rotated = derived.result();
    const rotation = await prepareRotation(network, wallet, rotated, () => knownBiomes(rotated));
    await publishRotation(network, rotation);
    const { missing } = network.retention;
    if (rotation.unreadable.length > 0) {
      throw new Error(
        `The new keys are published, but the old ones still open ${rotation.unreadable.join(", ")}, whose document cannot be read yet. Mend it once storage has it.`,
      );
    }
    if (missing) {
      throw new Error(
        `The new keys are published, but the old ones may still open biomes that could not be found. ${missing.message}`,
        { cause: missing },
      );
    }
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
    { label: "Check that no biome keeps an old key", prompts: 0, run: finishBiomes },
  ];
}

/** A read mark's key is `#` and the name for a biome. Any accepted name may be one too. */
const namesIn = ({ biomes = [], peers, readMarks }: Settings): string[] =>
  [
    ...biomes,
    ...Object.keys(peers),
    ...Object.keys(readMarks).flatMap((key) => (key.startsWith("#") ? key.slice(1) : [])),
  ].flatMap((name) => tryNormalizeName(name) ?? []);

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
