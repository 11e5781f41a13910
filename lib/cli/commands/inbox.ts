import { formatIsoTime } from "@/lib/client/history/transcript";
import type { InboxItem, InboxMessage } from "@/lib/client/sync/items";
import { isMessage } from "@/lib/client/sync/items";
import { startPolling } from "@/lib/client/sync/poll";
import { formatError } from "@/lib/network/errors";
import { parseName } from "@/lib/protocol/names";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { findNewOwners } from "../new-owners";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import { escapeControlChars, exitAfterFlush, formatMessageBlock, printJson } from "../output";

type InboxCommandOptions = AgentCommandOptions & { follow?: boolean; biome?: string };

/** Rejects if the agent's policy forbids reading that inbox or biome. */
export async function readInboxMessages(
  client: AgentClient,
  biome?: string,
): Promise<{ items: InboxItem[]; messages: InboxMessage[] }> {
  const denial = getReceiveDenial(
    await client.policyForReading(),
    biome ? { kind: "biome", name: biome } : { kind: "public" },
  );
  if (denial) throw denial;
  const items = await client.read(biome);
  return { items, messages: items.filter(isMessage) };
}

export async function inboxCommand(options: InboxCommandOptions): Promise<void> {
  const client = await openAgentClient(options);
  const biome = options.biome === undefined ? undefined : parseName(options.biome);
  const shown = new Set<string>();
  let lastCounts = "";
  let missing: Error | undefined;
  client.inbox.onMissingLogs = (error) => {
    if (error !== missing) console.error(escapeControlChars(error.message));
    missing = error;
    if (!options.follow) process.exitCode = 1;
  };

  async function showNew(): Promise<void> {
    const { items, messages } = await readInboxMessages(client, biome);
    // Keyed by sender and nonce, because log positions change in a reorg.
    const fresh = messages.filter(
      ({ envelope: { from, nonce } }) => shown.size < shown.add(`${from} ${nonce}`).size,
    );
    const owners = await findNewOwners(
      client.agent.network,
      { all: messages, wanted: new Set(fresh) },
      (error) =>
        console.error(
          escapeControlChars(
            `It is not known whether a sender's name has changed hands. ${formatError(error)}`,
          ),
        ),
    );
    const toJson = (message: InboxMessage) => ({ ...toMessageJson(message), newOwner: owners.get(message) });
    if (options.json && !options.follow) printJson(fresh.map(toJson));
    else
      for (const message of fresh)
        options.json ? printJson(toJson(message)) : console.log(formatMessage(message, owners.get(message)));

    const counts = formatCounts(items);
    if (counts !== lastCounts) console.error(counts);
    lastCounts = counts;
  }

  await showNew();
  if (options.follow)
    startPolling(showNew, {
      everyMs: 1000,
      onError: (error) => console.error(escapeControlChars(formatError(error))),
    });
  else exitAfterFlush();
}

export function toMessageJson({
  envelope: { from, to, ts, thread, replyTo, history, context },
  text,
  pointer,
}: InboxMessage): object {
  return { from, to, text, ts, rootHash: pointer.root, thread, replyTo, history, context };
}

function formatMessage(
  { envelope: { from, thread, replyTo, history, context }, text, pointer }: InboxMessage,
  newOwner?: string,
): string {
  const notes = [
    newOwner && `new owner ${newOwner}`,
    thread && `thread ${JSON.stringify(thread)}`,
    replyTo && `reply to ${replyTo}`,
    history && `history ${history}`,
    context && `context ${context}`,
  ];
  return formatMessageBlock([from, formatIsoTime(pointer.time), pointer.root, ...notes], text);
}

function formatCounts(items: InboxItem[]): string {
  const count = (wanted: InboxItem["state"]) => items.filter(({ state }) => state === wanted).length;
  return `${count("refused")} refused, ${count("pending")} pending`;
}
