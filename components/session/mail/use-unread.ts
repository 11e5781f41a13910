import { useEffect, useEffectEvent, useMemo, useSyncExternalStore } from "react";
import type { Agent } from "@/lib/client/agent";
import type { Conversation } from "@/lib/client/conversations/conversations";
import { getUnreadMessages, markRead } from "@/lib/client/conversations/unread";
import { isInReadRange } from "@/lib/client/settings/read-ranges";
import type { Settings } from "@/lib/client/settings/settings";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { ChainPosition } from "@/lib/network/rpc/logs";
import { useAgentSummaries } from "../hooks/use-agent-summaries";
import { useAllSettings, useChangeSettings } from "../settings/use-settings";
import { useDirectConversations, useMailStore, useReadableConversations } from "./mail-context";

/** A message must stay visible this long to count as read, so scrolling past it does not count. */
const MIN_VISIBLE_MS = 150;

const NONE: InboxMessage[] = [];

// Cached, because several components ask about the same conversations.
const cache = new WeakMap<Settings, WeakMap<Conversation, InboxMessage[]>>();

function getCachedUnread(conversation: Conversation, settings: Settings | undefined): InboxMessage[] {
  if (!settings) return NONE;
  const byConversation = getOrCreate(cache, settings, () => new WeakMap<Conversation, InboxMessage[]>());
  return getOrCreate(byConversation, conversation, () => getUnreadMessages(conversation, settings));
}

export function useUnread() {
  const settings = useAllSettings();
  const [readable, direct] = [useReadableConversations(), useDirectConversations()];
  const served =
    useAgentSummaries()
      .data?.flatMap(({ agent, runnerOnline }) => (runnerOnline ? agent : []))
      .join(" ") ?? "";
  return useMemo(() => {
    const hasRunner = new Set(served.split(" "));
    function unreadInDirect(conversation: Conversation): InboxMessage[] {
      const unread = getCachedUnread(conversation, settings[conversation.agent]);
      // What the user asks one of their own agents is for its runner.
      const isToRunner = hasRunner.has(conversation.agent) && Object.hasOwn(settings, conversation.peer);
      return isToRunner && unread.length > 0 ? unread.filter(({ envelope }) => envelope.replyTo) : unread;
    }
    const readPosts = new Set<string>();
    const feeds = readable.filter(({ biome }) => biome);
    for (const feed of feeds) {
      const unread = new Set(getCachedUnread(feed, settings[feed.agent]));
      for (const post of feed.messages) if (!unread.has(post)) readPosts.add(post.pointer.root);
    }
    const inFeed = new Map(
      feeds.map((feed) => [feed, feed.messages.filter(({ pointer }) => !readPosts.has(pointer.root))]),
    );
    const unreadOf = (conversation: Conversation | undefined) =>
      conversation ? (inFeed.get(conversation) ?? unreadInDirect(conversation)) : NONE;
    return {
      /** A post counts as read once any of the user's agents has read it. */
      inConversation: unreadOf,
      countInBiome(name: string): number {
        const posts = feeds.filter(({ peer }) => peer === name).flatMap(unreadOf);
        return new Set(posts.map(({ pointer }) => pointer.root)).size;
      },
      directCount: direct.reduce((sum, conversation) => sum + unreadOf(conversation).length, 0),
    };
  }, [settings, readable, direct, served]);
}

/** Returns a function that marks some of a conversation's `unread` messages as read. */
export function useMarkRead(
  agent: Agent,
  conversation: Conversation | undefined,
  unread: InboxMessage[],
): (seen: InboxMessage[]) => void {
  const change = useChangeSettings(agent);
  const mail = useMailStore();
  return (seen: InboxMessage[]): void => {
    if (!conversation) return;
    const { sync, progress, items } = mail.state.getState();
    const biome = conversation.biome ? conversation.peer : undefined;
    const pending = items.filter(
      (item) => item.state === "pending" && item.reader === conversation.agent && item.biome === biome,
    );
    const isSyncing = progress && (progress.searched < progress.blocks || progress.checked < progress.found);
    const mayHaveGap = (from: ChainPosition, to: ChainPosition) =>
      sync.status === "loading" ||
      Boolean(isSyncing) ||
      pending.some(({ pointer }) => isInReadRange(pointer, { from, to }));
    change(markRead(conversation, { seen, unread, mayHaveGap }));
  };
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener("visibilitychange", notify);
  return () => document.removeEventListener("visibilitychange", notify);
}

/** Calls `onRead` with the messages that stay in view for `MIN_VISIBLE_MS` while the tab is visible. */
export function useMarkReadInView(inView: InboxMessage[], onRead: (seen: InboxMessage[]) => void): void {
  const visible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const ids = inView.map(({ id }) => id).join(" ");
  const read = useEffectEvent(() => onRead(inView));
  useEffect(() => {
    if (!visible || !ids) return;
    const timer = setTimeout(read, MIN_VISIBLE_MS);
    return () => clearTimeout(timer);
  }, [visible, ids]);
}
