import { assertNotBiome } from "@/lib/network/ens/records";
import { assertMayWriteRecords } from "@/lib/network/ens/write-records";
import { KeyError } from "@/lib/protocol/errors";
import { tryNormalizeName } from "@/lib/protocol/names";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Agent, Identity } from "../../agent";
import { auditBiome } from "../../biome-admin/audit";
import { BiomeDirectory } from "../../biomes/discovery/directory";
import { getPinnedReader } from "../../chain/chain-reader";
import type { PinnedReader } from "../../chain/pinned-reader";
import { identityHasAddress, isImportedIdentity, mergeIdentities } from "../../identity/identities";
import { isOnRetiredSeed } from "../../identity/keyring";
import { findUnheldPublishedKey, readPublishedKeys } from "../../identity/keys/latest-keys";
import { formerPrivateKeys } from "../../identity/keys/seed-keys";
import { auditAnima } from "../../instructions/anima";
import {
  getAccountAgent,
  loadCurrentAgent,
  saveIdentitiesIfNewer,
  toAccountAgent,
  type WriterAccount,
} from "../../records/account";
import { chooseRecordWriter } from "../../records/ens-writes";
import { ensureGas, sweepGas } from "../../records/gas";
import { createUnqueuedJob } from "../../records/job-context";
import { publishRepairs, RecordPublisher } from "../../records/publisher";
import { warningsSince } from "../../records/warning";
import type { KeyChange } from "../../records/writes";
import type { Settings } from "../../settings/settings";
import { countPrompts, type Step } from "../../steps";
import { deriveNextKeys } from "./next-keys";
import { type PreparedRotation, prepareRotation } from "./prepare";

export function keyRotationSteps(
  account: WriterAccount,
  change: KeyChange,
  job = createUnqueuedJob(),
): Step[] {
  const { link, wallet, keyring, settingsOf, machines } = account;
  const { network, session } = link;
  const { purpose, retire } = change;
  const directory = new BiomeDirectory();
  const derived = () => job.state.derived ?? [];

  const rotates = (identity: Identity) =>
    retire.includes(identity.keys.publicKey) ||
    (purpose === "replace" && keyring !== undefined && isOnRetiredSeed(keyring(), identity));

  /** The agents with their newest published keys. Derived keys are saved once the chain shows them. */
  async function loadCurrentAgents(reader: PinnedReader): Promise<Agent[]> {
    const published = await Promise.all(derived().map(({ name }) => readPublishedKeys(reader, name)));
    const mined = derived().filter(({ keys }) => published.flat().includes(keys.publicKey));
    saveIdentitiesIfNewer(account, mined);
    return Promise.all(change.agents.map((name) => loadCurrentAgent(account, reader, name)));
  }

  /** The agents with the keys that they will have after the rotation. */
  async function deriveNextAgents(reader: PinnedReader): Promise<Agent[]> {
    const agents: Agent[] = [];
    for (const agent of await loadCurrentAgents(reader)) {
      const { identity } = agent;
      await assertMayReplace(account, reader, agent, change, rotates(identity));
      let next = rotates(identity) ? derived().find(({ name }) => name === identity.name) : identity;
      if (!next) {
        next = await deriveNextKeys(account, reader, agent, derived());
        await job.save({ derived: [...derived(), next] });
      }
      agents.push(toAccountAgent(account, mergeIdentities(identity, next)));
    }
    return agents;
  }

  const canSignInSilently = ({ signer }: Agent) => !signer.prompts || session?.isSignedIn(signer);

  async function knownBiomes(): Promise<string[]> {
    const agents = change.agents.map((name) => getAccountAgent(account, name)).filter(canSignInSilently);
    const settings = await Promise.all(
      agents.map(async ({ identity }) => (await settingsOf?.(identity))?.read()),
    );
    const fromSettings = settings.flatMap((each) => (each ? possibleBiomeNames(each) : []));
    return [...(account.knownBiomes?.() ?? []), ...fromSettings];
  }

  const publisher = new RecordPublisher(network, job, async (reader) =>
    prepareRotation(reader, {
      ...{ wallet, directory, agents: await deriveNextAgents(reader), recordsOnly: purpose === "repair" },
      // Unreadable settings must not delay the new keys. The last step reads the settings again.
      knownBiomes: () => knownBiomes().catch(() => account.knownBiomes?.() ?? []),
    }),
  );

  async function publish(): Promise<void> {
    await publisher.publish();
    await loadCurrentAgents(await getPinnedReader(network));
  }

  async function sweep(): Promise<void> {
    if (!keyring) return;
    for (const { identity } of await loadCurrentAgents(await getPinnedReader(network))) {
      const retired = formerPrivateKeys(keyring(), identity);
      await Promise.all(retired.map((privateKey) => sweepGas(network, privateKey, identity.address)));
      // An imported account may hold more than gas, so it is not emptied.
      const hasLeftImport = identity.origin && retired.length === 0 && identity.formerAddresses.length > 0;
      if (hasLeftImport) await ensureGas(network, wallet, identity.address);
    }
  }

  async function resealSettings(): Promise<void> {
    const reader = await getPinnedReader(network);
    for (const { identity } of (await loadCurrentAgents(reader)).filter(canSignInSilently))
      if ((await reader.records(identity.name)).publicKey === identity.keys.publicKey)
        await (await settingsOf?.(identity))?.save();
  }

  async function finish(): Promise<void> {
    let last: Pick<PreparedRotation, "owned" | "unreadable"> = { owned: new Map(), unreadable: [] };
    await publishRepairs(network, job, async (reader) => {
      const agents = await loadCurrentAgents(reader);
      for (const agent of agents)
        await assertMayReplace(account, reader, agent, { ...change, purpose: "finish" });
      const rotation = await prepareRotation(reader, { wallet, directory, agents, knownBiomes });
      last = rotation;
      return rotation;
    });
    const reader = await getPinnedReader(network);
    const audits = await Promise.all([
      ...change.agents.map((name) => auditAnima(reader, getAccountAgent(account, name).identity)),
      ...[...last.owned].map(([name, { identity }]) => auditBiome(reader, identity, name)),
    ]);
    const warnings = audits.flatMap((audit) => audit.warnings);
    job.warnings = warningsSince(warnings, job.state.attempt?.head);
    const { missing } = network.retention;
    if (purpose === "repair" && retire.length === 0) return;
    if (last.unreadable.length > 0) {
      throw new KeyError(
        "ROTATION_INCOMPLETE",
        `The new keys are published, but the old ones still open ${last.unreadable.join(", ")}, whose document cannot be read yet. Repair the biome once its document can be downloaded.`,
      );
    }
    if (missing) {
      throw new KeyError(
        "ROTATION_INCOMPLETE",
        `The new keys are published, but the old ones may still open biomes that could not be found. ${missing.message}`,
        { cause: missing },
      );
    }
  }

  const rotating = change.agents
    .map((name) => getAccountAgent(account, name))
    .filter(({ identity }) => rotates(identity));
  const imported = rotating.filter(({ identity }) => isImportedIdentity(identity));
  const deriveStep = {
    label: "Derive the new keys",
    prompts: 2 * rotating.filter(({ signer }) => signer.prompts).length,
    run: async () => job.state.published || deriveNextAgents(await getPinnedReader(network)),
  };
  const keepsKeys = purpose === "repair" || purpose === "finish";
  const publishLabel = keepsKeys
    ? "Publish the records"
    : "Publish them, with re-sealed Animas and new biome keys";
  // After a new seed no machine is paired, so none gets a key.
  const handsOver = retire.length > 0 && purpose !== "replace";
  const gasPrompts = network.faucet ? 0 : countPrompts(wallet, imported.length);
  return [
    ...(retire.length > 0 ? [deriveStep] : []),
    { label: publishLabel, prompts: countPrompts(wallet), run: publish },
    { label: "Move the gas", prompts: gasPrompts, run: sweep },
    { label: "Re-seal the settings", prompts: 0, run: resealSettings },
    // Before the check, which can fail for as long as a biome is unreadable.
    ...(machines && handsOver
      ? [
          {
            label: "Give the new keys to any paired machine",
            prompts: 0,
            run: () => machines.handOver(retire),
          },
        ]
      : []),
    { label: "Check that no biome keeps an old key", prompts: 0, run: finish },
  ];
}

/** Overwriting keys that this device does not have would undo a rotation made on another device. */
async function assertMayReplace(
  { wallet }: WriterAccount,
  reader: PinnedReader,
  { identity, signer, network }: Agent,
  { purpose, overwrite }: KeyChange,
  rotates = false,
): Promise<void> {
  const { name } = identity;
  const [foreign, { address }] = await Promise.all([
    findUnheldPublishedKey(reader, identity),
    reader.records(name),
  ]);
  if (foreign && foreign !== overwrite)
    throw new KeyError(
      "KEYS_ROTATED",
      `${name} has moved to other keys, which this device does not have. They were left as they are.`,
    );
  if (purpose === "repair") await assertNotBiome(network, name);
  else if (!identityHasAddress(identity, address))
    throw new KeyError(
      "WRONG_ADDRESS",
      `${name} does not point to this agent's account. Repair its records first.`,
    );
  // Check write access now, before the user is prompted to sign for a new key.
  if (!rotates) return;
  const writer = await chooseRecordWriter(network, name, wallet, signer);
  await assertMayWriteRecords(network, writer.address, name, RECORD_KEY.publicKey);
}

/** Names that may be biomes: followed ones, any name in `peers`, and read marks keyed `#<biome>`. */
const possibleBiomeNames = ({ biomes = [], peers, readMarks }: Settings): string[] =>
  [
    ...biomes,
    ...Object.keys(peers),
    ...Object.keys(readMarks).flatMap((key) => (key.startsWith("#") ? key.slice(1) : [])),
  ].flatMap((name) => tryNormalizeName(name) ?? []);
