import { consoleBlobs } from "@/lib/network/console-blobs";
import { connectNetwork, fetchDescriptor } from "@/lib/network/console-network";
import { ConsoleError, requestConsole } from "@/lib/network/console-request";
import { remoteEndpoint } from "@/lib/network/http-endpoint";
import { endpointTransport } from "@/lib/network/json-rpc";
import { connectLedger } from "@/lib/network/network";
import type { Settings } from "../settings";
import type { Backing } from "./backing";

/** Proxies another console's chain and blobs. Tasks and sessions stay on this console. */
export async function joinNetwork(url: string, settings: Settings): Promise<Backing> {
  const descriptor = await fetchDescriptor(url);
  const { rpcUrl, blobsUrl, faucetUrl: _, ...facts } = descriptor;
  const { HERMES_RPC_URL, HERMES_JOIN_TOKEN } = settings;
  const rpc = HERMES_RPC_URL ? remoteEndpoint(HERMES_RPC_URL) : remoteEndpoint(rpcUrl, HERMES_JOIN_TOKEN);
  return {
    ...connectLedger({ ...facts, joined: url }, endpointTransport(rpc)),
    ...joinBlobs(blobsUrl, HERMES_JOIN_TOKEN),
    rpc,
    faucet: connectNetwork(descriptor).faucet,
  };
}

export function joinBlobs(
  blobsUrl: string,
  token: string | undefined,
): Pick<Backing, "blobs" | "checkBlobs"> {
  return {
    blobs: consoleBlobs(blobsUrl, (to, request) => requestConsole(to, { ...request, token })),
    // An empty blob is always rejected, so a 400 shows that this console is authorized to upload.
    checkBlobs: () =>
      requestConsole(blobsUrl, { method: "POST", token }).catch((error: unknown) => {
        if (!(error instanceof ConsoleError) || error.passing) throw error;
        if (error.status !== 400)
          throw new Error(
            `${new URL(blobsUrl).origin} takes no uploads from this console. Set HERMES_JOIN_TOKEN to the same value on both.`,
          );
      }),
  };
}
