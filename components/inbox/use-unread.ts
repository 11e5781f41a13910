import { useEffect, useSyncExternalStore } from "react";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import type { Agent } from "@/lib/client/agent";
import { type Conversation, unreadCount } from "@/lib/client/conversations";
import { withReadMark } from "@/lib/client/settings";
import { useConversations } from "./mail-context";

export function useUnread(): { of(conversation: Conversation): number; total: number } {
  const settings = useAllSettings();
  function of(conversation: Conversation): number {
    const marks = settings[conversation.agent]?.readMarks;
    return marks ? unreadCount(conversation, marks[conversation.peer]) : 0;
  }
  return { of, total: useConversations().reduce((sum, conversation) => sum + of(conversation), 0) };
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
  const { mutate } = useChangeSettings(agent);
  const { of } = useUnread();
  const count = conversation ? of(conversation) : 0;
  const unread = count > 0 ? conversation?.messages.slice(-count) : undefined;
  const shown = unread?.every(({ envelope }) => thread === undefined || envelope.thread === thread);
  const last = visible && shown ? conversation?.last : undefined;
  useEffect(() => {
    if (last) mutate((settings) => withReadMark(settings, last.peer, last.pointer));
  }, [last, mutate]);
}
