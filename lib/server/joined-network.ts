import { consoleBlobs } from "@/lib/network/console-blobs";
import { connectNetwork, fetchDescriptor } from "@/lib/network/console-network";
import { ConsoleError, requestConsole } from "@/lib/network/console-request";
import { remoteEndpoint } from "@/lib/network/http-endpoint";
import { endpointTransport } from "@/lib/network/json-rpc";
import { connectLedger } from "@/lib/network/network";
import type { Backing } from "./backing";

/** Another console's network. This one passes its chain and its blobs on, and keeps its own tasks and sessions. */
export async function joinNetwork(url: string, token: string | undefined): Promise<Backing> {
  const descriptor = await fetchDescriptor(url);
  const { rpcUrl, blobsUrl, faucetUrl: _, ...facts } = descriptor;
  const rpc = remoteEndpoint(rpcUrl);

  /** Nobody may store an empty blob, so a 400 means that this caller was let in. */
  const checkBlobs = () =>
    requestConsole(blobsUrl, { method: "POST", token }).catch((error: unknown) => {
      if (!(error instanceof ConsoleError) || error.passing) throw error;
      if (error.status !== 400)
        throw new Error(
          `${url} takes no uploads from this console. Set HERMES_JOIN_TOKEN to the same value on both.`,
        );
    });
  return {
    ...connectLedger({ ...facts, joined: url }, endpointTransport(rpc)),
    rpc,
    checkBlobs,
    faucet: connectNetwork(descriptor).faucet,
    blobs: consoleBlobs(blobsUrl, (to, request) => requestConsole(to, { ...request, token })),
  };
}
