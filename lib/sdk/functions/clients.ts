// Turns the viem clients that a program passes in into this project's chain clients and signers.
import { custom } from "viem";
import { signMessage } from "viem/actions";
import { fetchNetworkDescriptor } from "@/lib/api/console-network";
import { ConsoleError } from "@/lib/api/console-request";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { NetworkConfig } from "@/lib/network/config";
import { type ChainClient, createChainClient, type Network } from "@/lib/network/network";
import { createWalletSigner, type Signer } from "@/lib/network/rpc/signer";
import type { KeyPair } from "@/lib/protocol/box";
import type { DocumentAuthor } from "@/lib/protocol/document";
import { normalizeSignature } from "@/lib/protocol/keys";
import { parseName } from "@/lib/protocol/names";
import type { BlobStorage } from "../blob-storage";
import { readNetworkConfig, toWalletClient } from "../connect";
import type { ViemPublicClient, ViemWallet } from "../types";
import { toBlobStore } from "./storage";

/** viem and wagmi type a wallet's account as optional, so it is checked when the wallet is used. */
export type MaybeConnectedWallet = ViemPublicClient & Partial<ViemWallet>;

const chains = new WeakMap<ViemPublicClient, ChainClient>();
const networks = new WeakMap<ChainClient, WeakMap<BlobStorage, Network>>();

export async function toChainClient(publicClient: ViemPublicClient): Promise<ChainClient> {
  const known = chains.get(publicClient);
  if (known) return known;
  const config = (await readConsoleConfig(publicClient)) ?? (await readNetworkConfig(publicClient));
  const transport = custom(publicClient, { retryCount: 0 });
  return getOrCreate(chains, publicClient, () => createChainClient(config, transport));
}

/** A client whose URL is a console's `/api/rpc` needs no `chain`, since the console describes its network. */
async function readConsoleConfig({ transport }: ViemPublicClient): Promise<NetworkConfig | undefined> {
  const url = /^(https?:\/\/[^/@]+)\/api\/rpc$/.exec(`${Object(transport).url}`)?.[1];
  if (!url) return undefined;
  return fetchNetworkDescriptor(url).catch((error: unknown) => {
    if (error instanceof ConsoleError && !error.fromConsole && error.status < 500) return undefined;
    throw error;
  });
}

/** Record history and documents are cached by `client`, so each store gets a copy of it. */
export async function toNetwork(publicClient: ViemPublicClient, storage: BlobStorage): Promise<Network> {
  const chain = await toChainClient(publicClient);
  return getOrCreate(
    getOrCreate(networks, chain, () => new WeakMap()),
    storage,
    () => ({ ...chain, client: { ...chain.client }, blobs: toBlobStore(storage) }),
  );
}

export const toSigner = (chain: ChainClient, wallet: MaybeConnectedWallet): Signer =>
  createWalletSigner(chain, toWalletClient(wallet));

/** Signing a text needs no chain. */
export function toTextSigner(wallet: MaybeConnectedWallet): Pick<Signer, "address" | "signText"> {
  const connected = toWalletClient(wallet);
  return {
    address: connected.account.address,
    signText: async (message) => normalizeSignature(await signMessage(connected, { message })),
  };
}

/** For a document that is sealed with a biome's key, which does not use its author's own keys. */
const NO_KEYS: KeyPair = { publicKey: "", secretKey: "" };

export const toDocumentAuthor = (
  name: string,
  wallet: MaybeConnectedWallet,
  keys = NO_KEYS,
): DocumentAuthor => ({
  ...toTextSigner(wallet),
  name: parseName(name),
  keys,
});
