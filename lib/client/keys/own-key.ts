import type { Address, Hex } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import { sameAddress } from "@/lib/network/ens-names";
import { agentKeysOf, deriveAgentPrivateKey } from "@/lib/protocol/keys";
import type { Identity } from "../agent";

/** The identity at `generation`, holding every earlier one's keys as well. */
export async function deriveIdentity(
  seed: Hex,
  name: string,
  generation: number,
): Promise<Required<Identity>> {
  const derive = (at: number) => agentKeysOf(deriveAgentPrivateKey(seed, name, at));
  const former = await Promise.all(
    Array.from({ length: generation }, (_, back) => derive(generation - 1 - back)),
  );
  return {
    name,
    ...(await derive(generation)),
    formerKeys: former.map(({ keys }) => keys),
    formerAddresses: former.map(({ address }) => address),
  };
}

const addressAt = (seed: Hex, name: string, generation: number): Address =>
  privateKeyToAddress(deriveAgentPrivateKey(seed, name, generation));

/**
 * The generation whose address is `address`. Each generation was once the name's address, so `changes`,
 * the number of addresses it has had, bounds the search. The slack covers resolvers that keep no events.
 */
export function findGeneration(
  seed: Hex,
  name: string,
  address: Address,
  changes: number,
): number | undefined {
  for (let generation = 0; generation < changes + 16; generation++) {
    if (sameAddress(addressAt(seed, name, generation), address)) return generation;
  }
  return undefined;
}

/** The first generation that the name has never used. A retired key may have leaked. */
export function unusedGeneration(seed: Hex, name: string, used: Address[]): number {
  const generations = used.map((address) => findGeneration(seed, name, address, used.length) ?? -1);
  return Math.max(-1, ...generations) + 1;
}
