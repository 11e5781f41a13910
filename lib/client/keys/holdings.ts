import type { Address } from "viem";
import { readAgentNames } from "@/lib/network/directory";
import { claimCall } from "@/lib/network/ens-claims";
import { readPrimaryName, sameAddress } from "@/lib/network/ens-names";
import { ADDR } from "@/lib/network/ens-records";
import { isOwner } from "@/lib/network/ens-setters";
import type { Network } from "@/lib/network/network";
import { RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { lookUp } from "../chain-reader";
import type { Lookups } from "../lookups";
import { latestIdentity, type Seeds, seedVersion } from "./own-key";
import { seededWalletIdentity } from "./wallet-keys";

/** What a wallet, with its seeds, can do with a name. */
export type Holding = { name: string } & (
  | { kind: "unlocked"; identity: Identity }
  /** Nobody has it, or the wallet has it and it points nowhere. `retired` is the last identity that it had. */
  | { kind: "free" | "unused"; retired?: Identity }
  /** It points to the wallet itself, and is never pointed away unasked. */
  | { kind: "wallet-signs"; publicKey: string | undefined; earlierKeys: string[] }
  /** The wallet owns it, but its keys are not from these seeds. `movedOn` if they once were from the newest. */
  | { kind: "other-keys"; movedOn: boolean }
);

export type Holder = Seeds & { wallet: Address };

/** The error says why the wallet cannot have the name. */
export async function readHolding(network: Network, holder: Holder, name: string): Promise<Holding> {
  const held = await readHeld(await lookUp(network), holder, name);
  if (held) return held;
  await claimCall(network, name, holder.wallet);
  return { name, kind: "free" };
}

/** Every name of the wallet's that can be found from the chain alone. */
export async function findHoldings(network: Network, holder: Holder): Promise<Holding[]> {
  const [agents, primary, lookups] = await Promise.all([
    readAgentNames(network),
    readPrimaryName(network, holder.wallet),
    lookUp(network),
  ]);
  const names = [...new Set(primary ? [primary, ...agents] : agents)];
  const held = await Promise.all(
    names.map((name) =>
      readHeld(lookups, holder, name).catch(async (error: unknown) => {
        // A stranger's broken resolver must not keep anyone out.
        if (await isOwner(network, holder.wallet, name)) throw error;
        return undefined;
      }),
    ),
  );
  return held.filter((holding) => holding !== undefined);
}

async function readHeld(lookups: Lookups, holder: Holder, name: string): Promise<Holding | undefined> {
  const { wallet } = holder;
  const [owned, { address, publicKey }] = await Promise.all([
    isOwner(lookups.ledger, wallet, name),
    lookups.records(name),
  ]);

  if (sameAddress(address, wallet)) {
    const published = await lookups.valuesHeld(name, RECORD.publicKey);
    const identity = publicKey && (await seededWalletIdentity(holder, name, publicKey, published.length));
    if (identity) return { name, kind: "unlocked", identity };
    return {
      name,
      kind: "wallet-signs",
      publicKey,
      earlierKeys: published.filter((key) => key !== publicKey),
    };
  }
  if (!owned) return undefined;

  const used = (await lookups.valuesHeld(name, ADDR)) as Address[];
  const identity = await latestIdentity(holder, name, address ? [...used, address] : used);
  if (!address && !publicKey) return { name, kind: "unused", retired: identity };
  if (identity && sameAddress(identity.address, address)) return { name, kind: "unlocked", identity };
  return { name, kind: "other-keys", movedOn: identity?.origin.version === seedVersion(holder) };
}
