import type { Transport } from "viem";
import { createConsoleBlobStore } from "@/lib/api/console-blobs";
import { connectConsoleNetwork, fetchNetworkDescriptor } from "@/lib/api/console-network";
import { ConsoleSession } from "@/lib/api/console-session";
import type { NetworkDescriptor } from "@/lib/network/config";
import type { BlobStore, Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/rpc/signer";
import type { Agent, Identity } from "../agent";

/** A connection to a console: the network that it serves, and the HTTP session with it. */
export type ConsoleConnection = {
  url: string;
  descriptor: NetworkDescriptor;
  network: Network;
  session: ConsoleSession;
};

export type DirectConnection = { network: Network; session?: undefined };

export type NetworkConnection = ConsoleConnection | DirectConnection;

export async function connectToConsole(url: string, transport?: Transport): Promise<ConsoleConnection> {
  const descriptor = await fetchNetworkDescriptor(url);
  const session = new ConsoleSession({ url, chainId: descriptor.chainId });
  return { url, descriptor, session, network: connectConsoleNetwork(descriptor, transport) };
}

/** The blob store for one agent. An upload to a console names the agent, and signs it in if needed. */
export function getAgentBlobStore(connection: NetworkConnection, name: string, signer: Signer): BlobStore {
  if (!connection.session) return connection.network.blobs;
  const { descriptor, network, session } = connection;
  const { upload } = createConsoleBlobStore(descriptor.blobsUrl, {
    as: name,
    send: (url, request) => session.request(signer, url, request),
  });
  return { ...network.blobs, upload };
}

export function createConnectedAgent(
  connection: NetworkConnection,
  identity: Identity,
  signer: Signer,
): Agent {
  const blobs = getAgentBlobStore(connection, identity.name, signer);
  return { identity, signer, network: { ...connection.network, blobs } };
}
