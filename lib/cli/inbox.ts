import type { Mailroom } from "@/lib/client/sdk/mailroom";
import type { Item, Message } from "@/lib/client/sync/items";
import { isMessage } from "@/lib/client/sync/items";
import { poll } from "@/lib/client/sync/poll";
import { isoTime } from "@/lib/client/transcript";
import { explain } from "@/lib/network/errors";
import { parseName } from "@/lib/protocol/names";
import { receiveDenial } from "@/lib/protocol/permissions";
import { findNewOwners } from "./new-owners";
import { type AgentOptions, openAgent } from "./open-agent";
import { exitWhenPrinted, messageText, printable, printJson } from "./output";

type Options = AgentOptions & { follow?: boolean; biome?: string };

/** Rejects if the agent's policy forbids reading that inbox or biome. */
export async function readMessages(
  mailroom: Mailroom,
  biome?: string,
): Promise<{ items: Item[]; messages: Message[] }> {
  const denial = receiveDenial(
    await mailroom.readingPolicy(),
    biome ? { kind: "biome", name: biome } : { kind: "public" },
  );
  if (denial) throw denial;
  const items = await mailroom.read(biome);
  return { items, messages: items.filter(isMessage) };
}

export async function inbox(options: Options): Promise<void> {
  const mailroom = await openAgent(options);
  const biome = options.biome === undefined ? undefined : parseName(options.biome);
  const shown = new Set<string>();
  let lastCounts = "";
  let missing: Error | undefined;
  mailroom.inbox.onMissingLogs = (error) => {
    if (error !== missing) console.error(printable(error.message));
    missing = error;
    if (!options.follow) process.exitCode = 1;
  };

  async function showNew(): Promise<void> {
    const { items, messages } = await readMessages(mailroom, biome);
    // Keyed by sender and nonce, because log positions change in a reorg.
    const fresh = messages.filter(
      ({ envelope: { from, nonce } }) => shown.size < shown.add(`${from} ${nonce}`).size,
    );
    const owners = await findNewOwners(
      mailroom.agent.network,
      { all: messages, wanted: new Set(fresh) },
      (error) =>
        console.error(
          printable(`It is not known whether a sender's name has changed hands. ${explain(error)}`),
        ),
    );
    const toJson = (message: Message) => ({ ...messageJson(message), newOwner: owners.get(message) });
    if (options.json && !options.follow) printJson(fresh.map(toJson));
    else
      for (const message of fresh)
        options.json ? printJson(toJson(message)) : console.log(toText(message, owners.get(message)));

    const counts = countsOf(items);
    if (counts !== lastCounts) console.error(counts);
    lastCounts = counts;
  }

  await showNew();
  if (options.follow)
    poll(showNew, { everyMs: 1000, onError: (error) => console.error(printable(explain(error))) });
  else exitWhenPrinted();
}

export function messageJson({
  envelope: { from, to, ts, thread, replyTo, history, context },
  text,
  pointer,
}: Message): object {
  return { from, to, text, ts, rootHash: pointer.root, thread, replyTo, history, context };
}

function toText(
  { envelope: { from, thread, replyTo, history, context }, text, pointer }: Message,
  newOwner?: string,
): string {
  const notes = [
    newOwner && `new owner ${newOwner}`,
    thread && `thread ${JSON.stringify(thread)}`,
    replyTo && `reply to ${replyTo}`,
    history && `history ${history}`,
    context && `context ${context}`,
  ];
  return messageText([from, isoTime(pointer.time), pointer.root, ...notes], text);
}

function countsOf(items: Item[]): string {
  const count = (wanted: Item["state"]) => items.filter(({ state }) => state === wanted).length;
  return `${count("refused")} refused, ${count("pending")} pending`;
}
