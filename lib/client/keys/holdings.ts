import type { Address, Hex } from "viem";
import { readAgentNames } from "@/lib/network/directory";
import { claimCall, readOwner, readPrimaryName, sameAddress } from "@/lib/network/ens-names";
import { ADDR, readAgentRecords } from "@/lib/network/ens-records";
import { type Ledger, readHead } from "@/lib/network/network";
import { RecordHistory } from "@/lib/network/record-history";
import { RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { deriveIdentity, findGeneration, unusedGeneration } from "./own-key";

/** What a wallet, with its seed, can do with a name. */
export type Holding = { name: string } & (
  | { kind: "unlocked"; identity: Identity }
  /** Nobody has it, or the wallet has it and it points nowhere. */
  | { kind: "free" | "unused"; generation: number }
  /** It points to the wallet itself, and is never pointed away unasked. */
  | { kind: "wallet-signs"; publicKey: string | undefined; earlierKeys: string[] }
  /** The wallet owns it, but its keys are not from this seed. */
  | { kind: "other-keys" }
);

export type Holder = { wallet: Address; seed: Hex };

/** The error says why the wallet cannot have the name. */
export async function readHolding(ledger: Ledger, holder: Holder, name: string): Promise<Holding> {
  const held = await readHeld(ledger, new RecordHistory(ledger), holder, name, await readHead(ledger));
  if (held) return held;
  await claimCall(ledger, name, holder.wallet);
  return { name, kind: "free", generation: 0 };
}

/** Every name of the wallet's that can be found from the chain alone. */
export async function findHoldings(ledger: Ledger, holder: Holder): Promise<Holding[]> {
  const [agents, primary, head] = await Promise.all([
    readAgentNames(ledger),
    readPrimaryName(ledger, holder.wallet),
    readHead(ledger),
  ]);
  const history = new RecordHistory(ledger);
  const names = [...new Set(primary ? [primary, ...agents] : agents)];
  const held = await Promise.all(
    names.map((name) =>
      readHeld(ledger, history, holder, name, head).catch(async (error: unknown) => {
        // A stranger's broken resolver must not keep anyone out.
        if (sameAddress(await readOwner(ledger, name), holder.wallet)) throw error;
        return undefined;
      }),
    ),
  );
  return held.filter((holding) => holding !== undefined);
}

async function readHeld(
  ledger: Ledger,
  history: RecordHistory,
  { wallet, seed }: Holder,
  name: string,
  head: number,
): Promise<Holding | undefined> {
  const [owner, { address, publicKey }] = await Promise.all([
    readOwner(ledger, name),
    readAgentRecords(ledger, name),
  ]);
  const pastValues = async (key: string) =>
    (await history.changes(name, key, head)).map(({ value }) => value);

  if (sameAddress(address, wallet)) {
    // Such a name's key comes from a recovery seed where the wallet cannot repeat a signature.
    const { keys } = await deriveIdentity(seed, name, 0);
    if (keys.publicKey === publicKey) {
      return {
        name,
        kind: "unlocked",
        identity: { name, address: wallet, keys, formerKeys: [], formerAddresses: [] },
      };
    }
    const earlierKeys = (await pastValues(RECORD.publicKey)).filter((key) => key !== publicKey);
    return { name, kind: "wallet-signs", publicKey, earlierKeys };
  }
  if (!sameAddress(owner, wallet)) return undefined;

  const used = (await pastValues(ADDR)) as Address[];
  if (!address && !publicKey) return { name, kind: "unused", generation: unusedGeneration(seed, name, used) };
  const generation = address && findGeneration(seed, name, address, used.length);
  if (generation === undefined) return { name, kind: "other-keys" };
  return { name, kind: "unlocked", identity: await deriveIdentity(seed, name, generation) };
}
