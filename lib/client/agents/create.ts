import { assertNotBiome } from "@/lib/network/ens/records";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/rpc/signer";
import { InvalidInputError, NameError } from "@/lib/protocol/errors";
import { LimitError } from "@/lib/protocol/limits";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { assertSeedReproducible, type Keyring } from "../identity/keyring";
import { readOwnedName } from "../identity/owned-names";
import { claimAndPublishSteps, identityToRecords } from "../records/ens-writes";
import { ensureGas } from "../records/gas";
import { createUnqueuedJob } from "../records/job-context";
import { RecordPublisher } from "../records/publisher";
import { countPrompts, type Step } from "../steps";
import { identityForNewName } from "./name-setup";

/** Fifty agents' records fill about half a block. */
const MAX_AGENTS_PER_BATCH = 50;

type NewAgentsRequest = { network: Network; wallet: Signer; keyring: Keyring; names: string[] };

/** Derives the identities that the new agents would have. Throws if a name is not available. */
export async function checkNewAgents(
  { network, keyring, names }: Omit<NewAgentsRequest, "wallet">,
  { resuming = false } = {},
): Promise<Identity[]> {
  if (names.length === 0) throw new InvalidInputError("INVALID_ARGUMENT", "Enter at least one name.");
  if (names.length > MAX_AGENTS_PER_BATCH)
    throw new LimitError(`At most ${MAX_AGENTS_PER_BATCH} agents can be created at once.`);
  return Promise.all(
    names.map(async (name) => {
      const ownedName = await readOwnedName(network, keyring, name);
      if (resuming && ownedName.kind === "unlocked") return ownedName.identity;
      if (ownedName.kind !== "free" && ownedName.kind !== "unused") throw nameInUseError(name);
      return identityForNewName(keyring, ownedName);
    }),
  );
}

const nameInUseError = (name: string) => new NameError("NAME_TAKEN", `${name} is already in use.`);

/** The steps that register agents with their own accounts under the wallet's names, and fund them. */
export async function planNewAgents(
  request: NewAgentsRequest,
  job = createUnqueuedJob(),
): Promise<{ steps: Step[]; identities: Identity[] }> {
  const { network, wallet, keyring, names } = request;
  const identities = await checkNewAgents(request, { resuming: job.state.attempt !== undefined });
  if (job.state.published) return { steps: [], identities };

  const publisher = new RecordPublisher(network, job, async (reader) => {
    const updates = identities.map(async (identity) => {
      const { name, keys } = identity;
      await assertNotBiome(network, name);
      const { address, publicKey } = await reader.records(name);
      if (publicKey === keys.publicKey) return [];
      if (address ?? publicKey) throw nameInUseError(name);
      return { writer: wallet, update: { name, values: identityToRecords(network, identity) } };
    });
    const records = names.map((name): [string, string] => [name, RECORD_KEY.biomeRoot]);
    return { updates: (await Promise.all(updates)).flat(), reads: { records, agents: names } };
  });
  const updates = async () => (await publisher.beginAttempt()).map(({ update }) => update);
  const label = names.length === 1 ? "Publish its address and key" : "Publish their addresses and keys";

  async function fund(): Promise<void> {
    await network.faucet?.(wallet.address);
    for (const { address } of identities) await ensureGas(network, wallet, address);
  }

  const proof = {
    label: "Check that the keys can be derived again",
    prompts: countPrompts(wallet),
    run: () => assertSeedReproducible(network, wallet, keyring),
  };
  const steps = [
    ...(keyring.proven ? [] : [proof]),
    { label: "Add gas", prompts: network.faucet ? 0 : countPrompts(wallet, names.length), run: fund },
    ...(await claimAndPublishSteps({ chain: network, owner: wallet, names, label, updates })),
    { label: "Confirm", prompts: 0, run: () => publisher.confirm() },
  ];
  return { steps, identities };
}
