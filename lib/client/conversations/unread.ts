import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";
import { isRequestThread } from "@/lib/protocol/request";
import { bodyOf } from "../requests/body";
import type { SettingsChange } from "../settings/changes";
import { isInReadRange, type ReadRange } from "../settings/read-ranges";
import type { Settings } from "../settings/settings";
import type { InboxMessage } from "../sync/items";
import { type Conversation, isOwnMessage } from "./conversations";

const readMarkKey = ({ peer, biome }: Conversation): string => (biome ? `#${peer}` : peer);

/** A cancel needs no reader, and an answer in a turn's own thread went to the program that asked. */
function isForRunner(message: InboxMessage): boolean {
  const { thread = "" } = message.envelope;
  const kind = bodyOf(message)?.kind;
  return kind === "cancel" || (!message.biome && kind !== "request" && isRequestThread(thread));
}

/** The incoming messages that were neither seen nor directly replied to, in chain order. */
export function getUnreadMessages(
  conversation: Conversation,
  { readMarks, readRanges = {} }: Settings,
): InboxMessage[] {
  const key = readMarkKey(conversation);
  const mark = Object.hasOwn(readMarks, key) ? readMarks[key] : undefined;
  const ranges = (Object.hasOwn(readRanges, key) && readRanges[key]) || [];
  const { messages } = conversation;
  const answered = new Set(messages.filter(isOwnMessage).map(({ envelope }) => envelope.replyTo));
  return messages.filter((message) => {
    const { pointer } = message;
    if (isOwnMessage(message) || answered.has(pointer.root) || isForRunner(message)) return false;
    if (mark && comparePositions(pointer, mark) <= 0) return false;
    return !ranges.some((range) => isInReadRange(pointer, range));
  });
}

type MarkReadOptions = {
  seen: InboxMessage[];
  /** The messages that were unread before this update. */
  unread: InboxMessage[];
  /** Whether a message that is not synced yet could lie between the two positions. */
  mayHaveGap(from: ChainPosition, to: ChainPosition): boolean;
};

/** Marks `seen` as read. Ranges extend over adjacent read messages, so a fully read conversation has one. */
export function markRead(
  conversation: Conversation,
  { seen, unread, mayHaveGap }: MarkReadOptions,
): SettingsChange {
  const [isSeen, wasUnread] = [new Set(seen), new Set(unread)];
  const ranges = new Set<ReadRange>();
  let run: ReadRange | undefined;
  for (const message of conversation.messages) {
    const at = { block: message.pointer.block, index: message.pointer.index };
    if (wasUnread.has(message) && !isSeen.has(message)) run = undefined;
    else if (run && !mayHaveGap(run.to, at)) run.to = at;
    else run = { from: at, to: at };
    if (run && isSeen.has(message)) ranges.add(run);
  }
  return { type: "read", key: readMarkKey(conversation), ranges: [...ranges] };
}
