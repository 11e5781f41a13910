import { useEffect, useSyncExternalStore } from "react";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import type { Agent } from "@/lib/client/agent";
import { type Conversation, readMarkKey, unreadCount } from "@/lib/client/conversations";
import { markRead } from "@/lib/client/settings/changes";
import { useConversations, useReadable } from "./mail-context";

type Unread = {
  of(conversation: Conversation): number;
  /** A biome counts as read once any of the user's agents has read it. */
  inBiome(name: string): number;
  direct: number;
  inBiomes: number;
};

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

export function useUnread(): Unread {
  const settings = useAllSettings();
  const feeds = useReadable().filter(({ biome }) => biome);
  function of(conversation: Conversation): number {
    const marks = settings[conversation.agent]?.readMarks;
    return marks ? unreadCount(conversation, marks[readMarkKey(conversation)]) : 0;
  }
  function inBiome(name: string): number {
    const readers = feeds.filter(({ peer }) => peer === name);
    // The first has the newest post. An agent that was removed earlier has not read that one.
    const current = readers.filter(({ last }) => last.pointer.root === readers[0]?.last.pointer.root);
    return current.length > 0 ? Math.min(...current.map(of)) : 0;
  }
  const inBiomes = sum([...new Set(feeds.map(({ peer }) => peer))].map(inBiome));
  return { of, inBiome, inBiomes, direct: sum(useConversations().map(of)) };
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener("visibilitychange", notify);
  return () => document.removeEventListener("visibilitychange", notify);
}

/** Marks a conversation as read while it is on the screen. In a thread, only if nothing unread is hidden. */
export function useMarkRead(
  agent: Agent,
  conversation: Conversation | undefined,
  thread: string | undefined,
): void {
  const visible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const change = useChangeSettings(agent);
  const { of } = useUnread();
  const count = conversation ? of(conversation) : 0;
  const unread = count > 0 ? conversation?.messages.slice(-count) : undefined;
  const shown = unread?.every(({ envelope }) => thread === undefined || envelope.thread === thread);
  const last = visible && shown ? conversation?.last : undefined;
  const key = conversation && readMarkKey(conversation);
  useEffect(() => {
    if (key && last) change(markRead(key, last.pointer));
  }, [key, last, change]);
}
