import { ListTodo, Lock } from "lucide-react";
import { useReadableConversations } from "@/components/session/mail/mail-context";
import { TaskStateBadge } from "@/components/tasks/task-state-badge";
import { useTaskPages } from "@/components/tasks/use-tasks";
import { Badge } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { RowList } from "@/components/ui/table";
import { RelativeTime } from "@/components/ui/time";
import type { TaskState } from "@/lib/a2a/task/events";
import { type Conversation, isOwnMessage } from "@/lib/client/conversations/conversations";
import { bodyOf, markdownOf } from "@/lib/client/requests/body";
import { parseTurnResult } from "@/lib/protocol/reply-status";

const MAX_SHOWN = 6;

/** `state` is missing for a sealed message that has no reply. */
type TurnRow = {
  href: string;
  text: string;
  from: string;
  seconds: number;
  sealed: boolean;
  state?: TaskState;
};

/** A direct message is a turn. A post is one only if the agent answered it. */
function turnsOf({ messages, biome }: Conversation): TurnRow[] {
  const replies = new Map(messages.filter(isOwnMessage).map((reply) => [reply.envelope.replyTo, reply]));
  const asked = messages.filter(
    (each) =>
      !isOwnMessage(each) &&
      (!biome || replies.has(each.pointer.root)) &&
      (bodyOf(each)?.kind ?? "request") === "request",
  );
  return asked.slice(-MAX_SHOWN).map((message) => {
    const { envelope, pointer } = message;
    const reply = replies.get(pointer.root);
    const state = reply && parseTurnResult(markdownOf(reply)).state;
    return {
      href: paths.message(message),
      text: markdownOf(message),
      from: envelope.from,
      seconds: pointer.time,
      sealed: true,
      state,
    };
  });
}

/** The agent's latest sealed messages and A2A tasks, in one list. */
export function RecentTurns({ name }: { name: string }) {
  const tasks = useTaskPages({ agent: [name] });
  const conversations = useReadableConversations().filter(({ agent }) => agent === name);
  const fromTasks = (tasks.data ?? [])
    .filter(({ direction }) => direction === "inbound")
    .map(({ id, preview, caller, createdAt, state }) => ({
      href: paths.task(id),
      text: preview,
      from: caller,
      seconds: createdAt / 1000,
      sealed: false,
      state,
    }));
  const rows = [...conversations.flatMap(turnsOf), ...fromTasks]
    .sort((a, b) => b.seconds - a.seconds)
    .slice(0, MAX_SHOWN);
  return (
    <Section title="Recent turns">
      {!tasks.data && <ErrorNotice error={tasks.error} />}
      <RowList label="Recent turns">
        {rows.map(({ href, text, from, seconds, sealed, state }) => {
          const Icon = sealed ? Lock : ListTodo;
          return (
            <li key={href} className="relative hover:bg-panel">
              <Icon
                role="img"
                aria-label={sealed ? "Sealed message" : "A2A task"}
                className="size-4 shrink-0 text-muted"
              />
              <span className="min-w-0 flex-1 basis-32">
                <AppLink
                  href={href}
                  dir="auto"
                  className="block truncate rounded after:absolute after:inset-0"
                >
                  {text.slice(0, 200) || "Empty message"}
                </AppLink>
                <span className="block truncate text-muted text-xs">
                  {from} · <RelativeTime seconds={seconds} />
                </span>
              </span>
              {state ? <TaskStateBadge state={state} /> : <Badge>No reply</Badge>}
            </li>
          );
        })}
        {rows.length === 0 && (
          <li className="text-muted">{tasks.isPending ? "Loading…" : "Nobody has written to it yet."}</li>
        )}
      </RowList>
    </Section>
  );
}
