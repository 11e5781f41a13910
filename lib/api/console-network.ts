import type { Transport } from "viem";
import { createRpcTransport } from "#http";
import { type NetworkDescriptor, toNetworkDescriptor } from "@/lib/network/config";
import { createChainClient, type Network } from "@/lib/network/network";
import { InvalidInputError } from "@/lib/protocol/errors";
import { anonymousClient } from "./client";
import { createConsoleBlobStore } from "./console-blobs";
import { networkApi } from "./network";

export const DEFAULT_CONSOLE_URL = "http://127.0.0.1:3000";

/** Accepts `localhost:3000` or a link copied from the browser, and returns its origin. */
export function parseConsoleUrl(input: string): string {
  const trimmed = input.trim();
  const url = trimmed.includes("://") ? trimmed : `http://${trimmed}`;
  if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) return new URL(url).origin;
  const message = `"${trimmed}" is not a console's address, such as ${DEFAULT_CONSOLE_URL}.`;
  throw new InvalidInputError("INVALID_CONFIG", message);
}

/** The descriptor's URLs are rewritten to `consoleUrl`, since a console may have several addresses. */
export async function fetchNetworkDescriptor(consoleUrl: string): Promise<NetworkDescriptor> {
  return toNetworkDescriptor(await anonymousClient(consoleUrl)(networkApi.descriptor, {}), consoleUrl);
}

export function connectConsoleNetwork(descriptor: NetworkDescriptor, transport?: Transport): Network {
  const { rpcUrl, blobsUrl, faucetUrl } = descriptor;
  return {
    ...createChainClient(descriptor, transport ?? createRpcTransport(rpcUrl)),
    blobs: createConsoleBlobStore(blobsUrl),
    faucet: faucetUrl
      ? async (address) => void (await anonymousClient(faucetUrl)(networkApi.faucet, { body: { address } }))
      : undefined,
  };
}
