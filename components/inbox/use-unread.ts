import { useEffect, useEffectEvent, useMemo, useSyncExternalStore } from "react";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import type { Agent } from "@/lib/client/agent";
import type { Conversation } from "@/lib/client/conversations";
import { remember } from "@/lib/client/remember";
import { isInRange } from "@/lib/client/settings/read-ranges";
import type { Settings } from "@/lib/client/settings/settings";
import type { Message } from "@/lib/client/sync/items";
import { markRead, unreadIn } from "@/lib/client/unread";
import type { Position } from "@/lib/network/logs";
import { useConversations, useMailContext, useReadable } from "./mail-context";

/** A message must stay visible this long to count as read, so scrolling past it does not count. */
const DWELL_MS = 150;

const NONE: Message[] = [];

type Unread = {
  /** A post counts as read once any of the user's agents has read it. */
  in(conversation: Conversation | undefined): Message[];
  inBiome(name: string): number;
  direct: number;
};

// Cached, because several components ask about the same conversations.
const cache = new WeakMap<Settings, WeakMap<Conversation, Message[]>>();

function unreadFor(conversation: Conversation, settings: Settings | undefined): Message[] {
  if (!settings) return NONE;
  const known = remember(cache, settings, () => new WeakMap<Conversation, Message[]>());
  return remember(known, conversation, () => unreadIn(conversation, settings));
}

export function useUnread(): Unread {
  const settings = useAllSettings();
  const [readable, direct] = [useReadable(), useConversations()];
  return useMemo(() => {
    const readPosts = new Set<string>();
    const feeds = readable.filter(({ biome }) => biome);
    for (const feed of feeds) {
      const unread = new Set(unreadFor(feed, settings[feed.agent]));
      for (const post of feed.messages) if (!unread.has(post)) readPosts.add(post.pointer.root);
    }
    const inFeed = new Map(
      feeds.map((feed) => [feed, feed.messages.filter(({ pointer }) => !readPosts.has(pointer.root))]),
    );
    const unreadOf = (conversation: Conversation | undefined) =>
      conversation
        ? (inFeed.get(conversation) ?? unreadFor(conversation, settings[conversation.agent]))
        : NONE;
    return {
      in: unreadOf,
      inBiome(name) {
        const posts = feeds.filter(({ peer }) => peer === name).flatMap(unreadOf);
        return new Set(posts.map(({ pointer }) => pointer.root)).size;
      },
      direct: direct.reduce((sum, conversation) => sum + unreadOf(conversation).length, 0),
    };
  }, [settings, readable, direct]);
}

/** Returns a function that marks some of a conversation's `unread` messages as read. */
export function useMarkRead(
  agent: Agent,
  conversation: Conversation | undefined,
  unread: Message[],
): (seen: Message[]) => void {
  const change = useChangeSettings(agent);
  const mail = useMailContext();
  return (seen) => {
    if (!conversation) return;
    const { sync, progress, items } = mail.state.getState();
    const biome = conversation.biome ? conversation.peer : undefined;
    const pending = items.filter(
      (item) => item.state === "pending" && item.reader === conversation.agent && item.biome === biome,
    );
    const isReading = progress && (progress.searched < progress.blocks || progress.checked < progress.found);
    const mayHaveGap = (from: Position, to: Position) =>
      sync.status === "loading" ||
      Boolean(isReading) ||
      pending.some(({ pointer }) => isInRange(pointer, { from, to }));
    change(markRead(conversation, { seen, unread, mayHaveGap }));
  };
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener("visibilitychange", notify);
  return () => document.removeEventListener("visibilitychange", notify);
}

/** Calls `onRead` with the messages that stay in view for `MIN_VISIBLE_MS` while the tab is visible. */
export function useReadOnScreen(inView: Message[], onRead: (seen: Message[]) => void): void {
  const visible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const ids = inView.map(({ id }) => id).join(" ");
  const read = useEffectEvent(() => onRead(inView));
  useEffect(() => {
    if (!visible || !ids) return;
    const timer = setTimeout(read, DWELL_MS);
    return () => clearTimeout(timer);
  }, [visible, ids]);
}
