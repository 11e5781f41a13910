import { assertNotBiome } from "@/lib/network/ens-records";
import { assertMayWrite } from "@/lib/network/ens-setters";
import { tryNormalizeName } from "@/lib/protocol/names";
import { RECORD } from "@/lib/protocol/records";
import type { Agent, Identity } from "../agent";
import { auditBiome } from "../biomes/audit";
import { BiomeDirectory } from "../biomes/directory";
import { lookUp } from "../chain-reader";
import { holdsAddress, isImported, mergeIdentities } from "../keys/identities";
import { onRetiredSeed } from "../keys/keyring";
import { foreignKey, publishedKeys } from "../keys/latest-keys";
import { formerPrivateKeys } from "../keys/own-key";
import type { Lookups } from "../lookups";
import { writerFor } from "../publish";
import { type Account, agentNamed, agentOf, currentAgent, keepIfNewer } from "../records/account";
import { unqueued } from "../records/job-context";
import { Publication, reconcile } from "../records/publication";
import { warningsSince } from "../records/warning";
import type { KeyChange } from "../records/writes";
import type { Settings } from "../settings/settings";
import { promptsOf, type Step } from "../steps";
import { auditAnima } from "../texts/anima";
import { ensureGas, moveGas } from "./gas";
import { nextKeys } from "./next-keys";
import { prepareRotation, type Rotation } from "./rotation";

export function rotationSteps(account: Account, change: KeyChange, job = unqueued()): Step[] {
  const { link, wallet, keyring, settingsOf } = account;
  const { network, session } = link;
  const { purpose, retire } = change;
  const directory = new BiomeDirectory();
  const derived = () => job.state.derived ?? [];

  const rotates = (identity: Identity) =>
    retire.includes(identity.keys.publicKey) ||
    (purpose === "replace" && keyring !== undefined && onRetiredSeed(keyring(), identity));

  /** The agents with their newest published keys. Derived keys are saved once the chain shows them. */
  async function current(lookups: Lookups): Promise<Agent[]> {
    const published = await Promise.all(derived().map(({ name }) => publishedKeys(lookups, name)));
    keepIfNewer(
      account,
      derived().filter(({ keys }) => published.flat().includes(keys.publicKey)),
    );
    return Promise.all(change.agents.map((name) => currentAgent(account, lookups, name)));
  }

  /** The agents with the keys that they will have after the rotation. */
  async function derive(lookups: Lookups): Promise<Agent[]> {
    const agents: Agent[] = [];
    for (const agent of await current(lookups)) {
      const { identity } = agent;
      await assertMayReplace(account, lookups, agent, change, rotates(identity));
      let next = rotates(identity) ? derived().find(({ name }) => name === identity.name) : identity;
      if (!next) {
        next = await nextKeys(account, lookups, agent, derived());
        await job.save({ derived: [...derived(), next] });
      }
      agents.push(agentOf(account, mergeIdentities(identity, next)));
    }
    return agents;
  }

  const mayUseSession = ({ signer }: Agent) => !signer.prompts || session?.proves(signer);

  async function knownBiomes(): Promise<string[]> {
    const holders = change.agents.map((name) => agentNamed(account, name)).filter(mayUseSession);
    const settings = await Promise.all(
      holders.map(async ({ identity }) => (await settingsOf?.(identity))?.read()),
    );
    return [...(account.knownBiomes?.() ?? []), ...settings.flatMap((each) => (each ? namesIn(each) : []))];
  }

  const publication = new Publication(network, job, async (lookups) =>
    prepareRotation(lookups, {
      ...{ wallet, directory, agents: await derive(lookups), recordsOnly: purpose === "repair" },
      // Unreadable settings must not delay the new keys. The last step reads the settings again.
      knownBiomes: () => knownBiomes().catch(() => account.knownBiomes?.() ?? []),
    }),
  );

  async function publish(): Promise<void> {
    await publication.publish();
    await current(await lookUp(network));
  }

  async function sweep(): Promise<void> {
    for (const { identity } of keyring ? await current(await lookUp(network)) : []) {
      const retired = keyring ? formerPrivateKeys(keyring(), identity) : [];
      await Promise.all(retired.map((privateKey) => moveGas(network, privateKey, identity.address)));
      // An imported account may hold more than gas, so it is not emptied.
      const hasLeftImport = identity.origin && retired.length === 0 && identity.formerAddresses.length > 0;
      if (hasLeftImport) await ensureGas(network, wallet, identity.address);
    }
  }

  async function resealSettings(): Promise<void> {
    const lookups = await lookUp(network);
    for (const { identity } of (await current(lookups)).filter(mayUseSession))
      if ((await lookups.records(identity.name)).publicKey === identity.keys.publicKey)
        await (await settingsOf?.(identity))?.save();
  }

  async function finish(): Promise<void> {
    let last: Pick<Rotation, "owned" | "unreadable"> = { owned: new Map(), unreadable: [] };
    await reconcile(network, job, async (lookups) => {
      const agents = await current(lookups);
      for (const agent of agents)
        await assertMayReplace(account, lookups, agent, { ...change, purpose: "finish" });
      const rotation = await prepareRotation(lookups, { wallet, directory, agents, knownBiomes });
      last = rotation;
      return rotation;
    });
    const lookups = await lookUp(network);
    const audits = await Promise.all([
      ...change.agents.map((name) => auditAnima(lookups, agentNamed(account, name).identity)),
      ...[...last.owned].map(([name, { identity }]) => auditBiome(lookups, identity, name)),
    ]);
    job.warnings = warningsSince(
      audits.flatMap(({ warnings }) => warnings),
      job.state.attempt?.head,
    );
    const { missing } = network.retention;
    if (purpose === "repair" && retire.length === 0) return;
    if (last.unreadable.length > 0) {
      throw new Error(
        `The new keys are published, but the old ones still open ${last.unreadable.join(", ")}, whose document cannot be read yet. Mend the biome once its document can be downloaded.`,
      );
    }
    if (missing) {
      throw new Error(
        `The new keys are published, but the old ones may still open biomes that could not be found. ${missing.message}`,
        { cause: missing },
      );
    }
  }

  const rotating = change.agents
    .map((name) => agentNamed(account, name))
    .filter(({ identity }) => rotates(identity));
  const imported = rotating.filter(({ identity }) => isImported(identity));
  const deriving = {
    label: "Derive the new keys",
    prompts: 2 * rotating.filter(({ signer }) => signer.prompts).length,
    run: async () => job.state.published || derive(await lookUp(network)),
  };
  const isPlain = purpose === "repair" || purpose === "finish";
  return [
    ...(retire.length > 0 ? [deriving] : []),
    {
      label: isPlain ? "Publish the records" : "Publish them, with re-sealed Animas and new biome keys",
      prompts: promptsOf(wallet),
      run: publish,
    },
    { label: "Move the gas", prompts: network.faucet ? 0 : promptsOf(wallet, imported.length), run: sweep },
    { label: "Re-seal the settings", prompts: 0, run: resealSettings },
    { label: "Check that no biome keeps an old key", prompts: 0, run: finish },
  ];
}

/** Overwriting keys that this device does not have would undo a rotation made on another device. */
async function assertMayReplace(
  { wallet }: Account,
  lookups: Lookups,
  { identity, signer, network }: Agent,
  { purpose, overwrite }: KeyChange,
  rotates = false,
): Promise<void> {
  const { name } = identity;
  const [foreign, { address }] = await Promise.all([foreignKey(lookups, identity), lookups.records(name)]);
  if (foreign && foreign !== overwrite)
    throw new Error(
      `${name} has moved to other keys, which this device does not have. They were left as they are.`,
    );
  if (purpose === "repair") await assertNotBiome(network, name);
  else if (!holdsAddress(identity, address))
    throw new Error(`${name} does not point to this agent's account. Repair its records first.`);
  // Check write access now, before the user is prompted to sign for a new key.
  if (rotates)
    await assertMayWrite(
      network,
      (await writerFor(network, name, wallet, signer)).address,
      name,
      RECORD.publicKey,
    );
}

/** Names that may be biomes: followed ones, any name in `peers`, and read marks keyed `#<biome>`. */
const namesIn = ({ biomes = [], peers, readMarks }: Settings): string[] =>
  [
    ...biomes,
    ...Object.keys(peers),
    ...Object.keys(readMarks).flatMap((key) => (key.startsWith("#") ? key.slice(1) : [])),
  ].flatMap((name) => tryNormalizeName(name) ?? []);
