import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import type { Identity } from "../agent";
import { readHolding } from "../keys/holdings";
import { type Keyring, proveSeed } from "../keys/keyring";
import { identityForNewName } from "../keys/take-name";
import { foundingSteps, recordsOf } from "../publish";
import { promptsOf, type Step } from "../steps";
import { ensureGas } from "./gas";

/** Fifty agents' records fill about half a block. */
const MOST_AT_ONCE = 50;

type Request = { network: Network; wallet: Signer; keyring: Keyring; names: string[] };

/** Own-key agents under the wallet's names, with their records and gas. The error names one that cannot be made. */
export async function planAgents({
  network,
  wallet,
  keyring,
  names,
}: Request): Promise<{ steps: Step[]; identities: Identity[] }> {
  if (names.length === 0) throw new Error("Enter at least one name.");
  if (names.length > MOST_AT_ONCE) throw new Error(`At most ${MOST_AT_ONCE} agents can be created at once.`);
  const identities = await Promise.all(
    names.map(async (name) => {
      const holding = await readHolding(network, keyring, name);
      if (holding.kind !== "free" && holding.kind !== "unused") throw new Error(`${name} is already in use.`);
      return identityForNewName(keyring, holding);
    }),
  );
  const updates = () =>
    identities.map((identity) => ({ name: identity.name, values: recordsOf(network, identity) }));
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
  ];
  return { steps, identities };
}
