import { type Address, type Chain, type Client, createClient, type Transport } from "viem";
import { getBlockNumber } from "viem/actions";
import type { Root } from "@/lib/protocol/root";
import { chainOf, type NetworkFacts } from "./descriptor";

export type BlobStore = {
  upload(bytes: Uint8Array): Promise<Root>;
  /** Rejects when the store does not have the blob. The bytes are unchecked; see `downloadBlob`. */
  download(root: Root): Promise<Uint8Array>;
};

/** A chain with ENS and an inbox. */
export type Ledger = { facts: NetworkFacts; client: Client<Transport, Chain> };

/** A ledger, and where its blobs are kept. */
export type Network = Ledger & {
  blobs: BlobStore;
  /** Only the local network has one. */
  faucet?: (address: Address) => Promise<void>;
};

export function connectLedger(facts: NetworkFacts, transport: Transport): Ledger {
  const client = createClient({
    chain: chainOf(facts),
    transport,
    // Reads made in one tick travel as one call.
    batch: { multicall: { batchSize: 32_768 } },
    // A sender picks their own resolver, which could otherwise make every reader fetch any URL.
    ccipRead: false,
    cacheTime: 0,
    pollingInterval: 500,
  });
  return { facts, client };
}

export const readHead = async ({ client }: Ledger): Promise<number> => Number(await getBlockNumber(client));
