import type { Transport } from "viem";
import { consoleBlobs } from "@/lib/network/console-blobs";
import { connectNetwork, fetchDescriptor } from "@/lib/network/console-network";
import { ConsoleSession } from "@/lib/network/console-session";
import type { Descriptor } from "@/lib/network/descriptor";
import type { BlobStore, Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import type { Agent, Identity } from "./agent";

/** A console, the network that it serves, and our session with it. */
export type ConsoleLink = { url: string; descriptor: Descriptor; network: Network; session: ConsoleSession };

export async function linkConsole(url: string, transport?: Transport): Promise<ConsoleLink> {
  const descriptor = await fetchDescriptor(url);
  const session = new ConsoleSession({ url, chainId: descriptor.chainId });
  return { url, descriptor, session, network: connectNetwork(descriptor, transport) };
}

/** The console's blob store, with uploads that sign `signer` in when they must. */
export function blobsFor({ descriptor, network, session }: ConsoleLink, signer: Signer): BlobStore {
  const { upload } = consoleBlobs(descriptor.blobsUrl, (url, request) =>
    session.request(signer, url, request),
  );
  return { ...network.blobs, upload };
}

export function agentAt(link: ConsoleLink, identity: Identity, signer: Signer): Agent {
  return { identity, signer, network: { ...link.network, blobs: blobsFor(link, signer) } };
}
