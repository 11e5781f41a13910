import type { Transport } from "viem";
import { consoleBlobs } from "@/lib/network/console-blobs";
import { connectNetwork, fetchDescriptor } from "@/lib/network/console-network";
import { ConsoleSession } from "@/lib/network/console-session";
import type { Descriptor } from "@/lib/network/descriptor";
import type { BlobStore, Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import type { Agent, Identity } from "./agent";

/** A connection to a console: the network that it serves, and the HTTP session with it. */
export type ConsoleLink = { url: string; descriptor: Descriptor; network: Network; session: ConsoleSession };

export type DirectLink = { network: Network; session?: undefined };

export type Link = ConsoleLink | DirectLink;

export async function linkConsole(url: string, transport?: Transport): Promise<ConsoleLink> {
  const descriptor = await fetchDescriptor(url);
  const session = new ConsoleSession({ url, chainId: descriptor.chainId });
  return { url, descriptor, session, network: connectNetwork(descriptor, transport) };
}

/** The blob store for one agent. An upload to a console names the agent, and signs it in if needed. */
export function blobsFor(link: Link, name: string, signer: Signer): BlobStore {
  if (!link.session) return link.network.blobs;
  const { descriptor, network, session } = link;
  const { upload } = consoleBlobs(descriptor.blobsUrl, (url, request) =>
    session.request(signer, `${url}?${new URLSearchParams({ as: name })}`, request),
  );
  return { ...network.blobs, upload };
}

export function agentAt(link: Link, identity: Identity, signer: Signer): Agent {
  return { identity, signer, network: { ...link.network, blobs: blobsFor(link, identity.name, signer) } };
}
