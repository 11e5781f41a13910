import { isOwnMessage, isWrittenByAgent } from "@/lib/client/conversations/conversations";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { filesOf } from "@/lib/client/requests/body";
import { isAccepted } from "@/lib/client/settings/settings";
import { type InboxMessage, isMessage } from "@/lib/client/sync/items";
import { ownerPairAt } from "@/lib/network/ens/ownership/periods";
import { readAgentOwnershipPair } from "@/lib/runner/consent/scopes";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { type SavedFile, saveFilesTo } from "@/lib/sdk/node-files";

export class StrangerError extends Error {}

/** A stranger is a sender that the agent has neither accepted nor written to, under the name's owner at that time. */
async function isFromStranger(
  client: AgentClient,
  message: InboxMessage,
  allowed: string[],
): Promise<boolean> {
  const { peer, biome, envelope, pointer } = message;
  const settings = await client.readSettings();
  if (settings.peers[envelope.from] === "blocked")
    throw new StrangerError(`The files from ${envelope.from} are not fetched, because it is blocked.`);
  // A biome is read only when the user names it.
  if (biome || isOwnMessage(message) || allowed.includes(peer)) return false;
  const [own, other] = await readAgentOwnershipPair(client.agent, peer);
  const pair = ownerPairAt(own, other, pointer);
  const isToSameOwner = (each: InboxMessage) =>
    each.peer === peer && isWrittenByAgent(each) && ownerPairAt(own, other, each.pointer).id === pair.id;
  return !(
    isAccepted(settings, peer, pair) ||
    settings.allowedOwners?.[peer] === pair.id ||
    settings.fleetNames?.[peer]?.toLowerCase() === (pair.owner ?? "none").toLowerCase() ||
    client.inbox.items().filter(isMessage).some(isToSameOwner)
  );
}

/** Saves a message's files. It rejects for a stranger's, which could fill the disk. */
export async function saveMessageFiles(
  client: AgentClient,
  message: InboxMessage,
  folder: string,
  allowed: string[] = [],
): Promise<SavedFile[] | undefined> {
  const { from } = message.envelope;
  const files = filesOf(message).map((file) => openSealedFile(client.agent.network.blobs, file));
  if (files.length > 0 && (await isFromStranger(client, message, allowed)))
    throw new StrangerError(
      `The files from ${from} are not fetched, because it is a stranger. To take them, use: inbox --save DIR --allow ${from}`,
    );
  return saveFilesTo(folder, files);
}
