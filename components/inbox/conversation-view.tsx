import { Hash, MessageSquare } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { useDraft } from "@/components/keys/use-draft";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import { useSearchParam } from "@/components/ui/use-search-param";
import type { VirtualListHandle } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { threadsOf } from "@/lib/client/conversations";
import type { Outgoing } from "@/lib/client/send/outbox";
import type { Message } from "@/lib/client/sync/items";
import { Composer } from "./composer";
import { useMail, useOutbox } from "./mail-context";
import { MessageDetails } from "./message-details";
import { MessageList } from "./message-list";
import { ThreadBar } from "./thread-bar";
import { useMarkRead } from "./use-unread";

const NO_MESSAGES: Message[] = [];

type Props = { agent: Agent; peer: string /** What an empty conversation says. */; invitation: string };

/** Threads, messages and the composer. Key it by the agent and the peer. */
export function ConversationView({ agent, peer, invitation }: Props) {
  const { name } = agent.identity;
  const outbox = useOutbox();
  const loading = useMail(({ sync }) => sync.status === "loading");
  const conversation = useMail(({ conversations }) =>
    conversations.find((c) => c.agent === name && c.peer === peer),
  );
  const allOutgoing = useMail(({ outgoing }) => outgoing);
  const [thread, setThread] = useSearchParam("thread");
  const [detailsRoot, setDetailsRoot] = useSearchParam("message");
  const [draft = "", setDraft] = useDraft(agent.identity, `message ${peer}`);
  const [replyTo, setReplyTo] = useState<Message>();
  const list = useRef<VirtualListHandle>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  useMarkRead(agent, conversation, thread);

  const messages = conversation?.messages ?? NO_MESSAGES;
  const byRoot = useMemo(
    () => new Map<string, Message>(messages.map((message) => [message.pointer.root, message])),
    [messages],
  );
  const rows = useMemo(() => {
    const inThread = (tag: string | undefined) => thread === undefined || tag === thread;
    const outgoing = allOutgoing.filter(
      ({ from, letter }) => from === name && letter.to === peer && inThread(letter.links.thread),
    );
    return [...messages.filter(({ envelope }) => inThread(envelope.thread)), ...outgoing];
  }, [messages, allOutgoing, thread, name, peer]);
  const detailed = byRoot.get(detailsRoot ?? "");
  // An answer stays in the thread of what it answers.
  const sendThread = replyTo ? replyTo.envelope.thread : thread;

  function send(text: string): void {
    void outbox.send(agent, {
      to: peer,
      text,
      links: { thread: sendThread, replyTo: replyTo?.pointer.root },
    });
    setDraft(undefined);
    setReplyTo(undefined);
    list.current?.showEnd();
  }

  function reply(message: Message | undefined): void {
    setReplyTo(message);
    input.current?.focus();
  }

  function edit({ id, letter }: Outgoing): void {
    setDraft(draft ? `${draft}\n\n${letter.text}` : letter.text);
    reply(byRoot.get(letter.links.replyTo ?? ""));
    void outbox.discard(id);
  }

  return (
    <>
      {(messages.length > 0 || thread) && (
        <ThreadBar threads={threadsOf(messages)} current={thread} onChoose={setThread} />
      )}
      {rows.length > 0 ? (
        <MessageList
          key={thread}
          {...{ list, rows, byRoot, thread, detailed }}
          onReply={reply}
          onDetails={({ pointer }) => setDetailsRoot(pointer.root)}
          onThread={setThread}
          onRetry={({ id }) => outbox.retry(agent, id)}
          onEdit={edit}
        />
      ) : loading ? (
        <Loading
          what="messages"
          className="mx-auto flex w-full max-w-3xl flex-1 flex-col justify-end gap-3 p-4"
        >
          <Skeleton className="h-10 w-56" />
          <Skeleton className="ml-auto h-10 w-40" />
          <Skeleton className="h-16 w-64" />
        </Loading>
      ) : (
        <EmptyState
          icon={thread ? Hash : MessageSquare}
          title={thread ? `Start the thread “${thread}”` : `Say hello to ${peer}`}
        >
          {thread
            ? "A thread keeps one subject together. Its tag is public; its messages are not."
            : invitation}
        </EmptyState>
      )}
      <Composer
        ref={input}
        placeholder={sendThread ? `Message ${peer} in #${sendThread}` : `Message ${peer}`}
        text={draft}
        replyTo={replyTo}
        onChange={(text) => setDraft(text || undefined)}
        onCancelReply={() => reply(undefined)}
        onSend={send}
      />
      {detailed && <MessageDetails message={detailed} onClose={() => setDetailsRoot(undefined)} />}
    </>
  );
}
