import type { SendRequest } from "@/lib/api/client";
import { createConsoleBlobStore } from "@/lib/api/console-blobs";
import { connectConsoleNetwork, fetchNetworkDescriptor } from "@/lib/api/console-network";
import { ConsoleError, requestConsole } from "@/lib/api/console-request";
import { createChainClient } from "@/lib/network/network";
import { createHttpEndpoint } from "@/lib/network/rpc/http-endpoint";
import { endpointTransport } from "@/lib/network/rpc/json-rpc";
import type { ServerSettings } from "../config/settings";
import type { NetworkProvider } from "./provider";

/** Proxies another console's chain and blobs. Tasks and sessions stay on this console. */
export async function joinNetwork(url: string, settings: ServerSettings): Promise<NetworkProvider> {
  const descriptor = await fetchNetworkDescriptor(url);
  const { rpcUrl, blobsUrl, faucetUrl: _, ...config } = descriptor;
  const { HERMES_RPC_URL, HERMES_JOIN_TOKEN } = settings;
  const rpc = HERMES_RPC_URL
    ? createHttpEndpoint(HERMES_RPC_URL)
    : createHttpEndpoint(rpcUrl, HERMES_JOIN_TOKEN);
  return {
    ...createChainClient({ ...config, joined: url }, endpointTransport(rpc)),
    ...createRemoteBlobStore(blobsUrl, HERMES_JOIN_TOKEN),
    rpc,
    faucet: connectConsoleNetwork(descriptor).faucet,
  };
}

export function createRemoteBlobStore(
  blobsUrl: string,
  token: string | undefined,
): Pick<NetworkProvider, "blobs" | "checkBlobs"> {
  const send: SendRequest = (url, request) => requestConsole(url, { ...request, token });
  return {
    blobs: createConsoleBlobStore(blobsUrl, { send }),
    // An empty blob is always rejected, so a 400 shows that this console is authorized to upload.
    checkBlobs: () =>
      requestConsole(blobsUrl, { method: "POST", token }).catch((error: unknown) => {
        if (!(error instanceof ConsoleError) || error.transient) throw error;
        if (error.status !== 400)
          throw new Error(
            `${new URL(blobsUrl).origin} takes no uploads from this console. Set HERMES_JOIN_TOKEN to the same value on both.`,
          );
      }),
  };
}
