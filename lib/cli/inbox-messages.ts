import { splitFiles } from "@/lib/client/history/transcript";
import type { InboxItem } from "@/lib/client/sync/items";
import { type InboxMessage, isMessage } from "@/lib/client/sync/items";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import type { AgentClient } from "@/lib/sdk/agent-client";

/** Rejects if the agent's policy forbids reading that inbox or biome. */
export async function readInboxMessages(
  client: AgentClient,
  biome?: string,
): Promise<{ items: InboxItem[]; messages: InboxMessage[] }> {
  const policy = await client.policyForReading();
  const denial = getReceiveDenial(policy, biome ? { kind: "biome", name: biome } : { kind: "public" });
  if (denial) throw denial;
  const items = await client.read(biome);
  return { items, messages: items.filter(isMessage) };
}

export function toMessageJson(message: InboxMessage): object {
  const { envelope, pointer } = message;
  const { from, to, ts, thread, replyTo, history, context } = envelope;
  return {
    from,
    to,
    ...splitFiles(message.text),
    ts,
    rootHash: pointer.root,
    thread,
    replyTo,
    history,
    context,
  };
}
