import { assertNotBiome } from "@/lib/network/ens-records";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import { RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { readHolding } from "../keys/holdings";
import { type Keyring, proveSeed } from "../keys/keyring";
import { identityForNewName } from "../keys/take-name";
import { foundingSteps, recordsOf } from "../publish";
import { unqueued } from "../records/job-context";
import { Publication } from "../records/publication";
import { promptsOf, type Step } from "../steps";
import { ensureGas } from "./gas";

/** Fifty agents' records fill about half a block. */
const MOST_AT_ONCE = 50;

type Request = { network: Network; wallet: Signer; keyring: Keyring; names: string[] };

/** Derives the identities that the new agents would have. Throws if a name is not available. */
export async function checkNewAgents(
  { network, keyring, names }: Omit<Request, "wallet">,
  { resuming = false } = {},
): Promise<Identity[]> {
  if (names.length === 0) throw new Error("Enter at least one name.");
  if (names.length > MOST_AT_ONCE) throw new Error(`At most ${MOST_AT_ONCE} agents can be created at once.`);
  return Promise.all(
    names.map(async (name) => {
      const holding = await readHolding(network, keyring, name);
      if (resuming && holding.kind === "unlocked") return holding.identity;
      if (holding.kind !== "free" && holding.kind !== "unused") throw inUse(name);
      return identityForNewName(keyring, holding);
    }),
  );
}

const inUse = (name: string) => new Error(`${name} is already in use.`);

/** The steps that register agents with their own accounts under the wallet's names, and fund them. */
export async function planAgents(
  request: Request,
  job = unqueued(),
): Promise<{ steps: Step[]; identities: Identity[] }> {
  const { network, wallet, keyring, names } = request;
  const identities = await checkNewAgents(request, { resuming: job.state.attempt !== undefined });
  if (job.state.published) return { steps: [], identities };

  const publication = new Publication(network, job, async (lookups) => {
    const updates = identities.map(async (identity) => {
      const { name, keys } = identity;
      const [{ address, publicKey }] = await Promise.all([
        lookups.records(name),
        assertNotBiome(network, name),
      ]);
      if (publicKey === keys.publicKey) return [];
      if (address ?? publicKey) throw inUse(name);
      return { writer: wallet, update: { name, values: recordsOf(network, identity) } };
    });
    const records = names.map((name): [string, string] => [name, RECORD.biomeRoot]);
    return { updates: (await Promise.all(updates)).flat(), reads: { records, agents: names } };
  });
  const updates = async () => (await publication.release()).map(({ update }) => update);
  const label = names.length === 1 ? "Publish its address and key" : "Publish their addresses and keys";

  async function fund(): Promise<void> {
    await network.faucet?.(wallet.address);
    for (const { address } of identities) await ensureGas(network, wallet, address);
  }

  const proof = {
    label: "Check that the keys can be derived again",
    prompts: promptsOf(wallet),
    run: () => proveSeed(network, wallet, keyring),
  };
  const steps = [
    ...(keyring.proven ? [] : [proof]),
    { label: "Add gas", prompts: network.faucet ? 0 : promptsOf(wallet, names.length), run: fund },
    ...(await foundingSteps({ ledger: network, owner: wallet, names, label, updates })),
    { label: "Confirm", prompts: 0, run: () => publication.confirm() },
  ];
  return { steps, identities };
}
