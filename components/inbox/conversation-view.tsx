import { EyeOff, Hash, MessageSquare } from "lucide-react";
import Link from "next/link";
import { useMemo, useRef, useState } from "react";
import { useDraft } from "@/components/keys/use-draft";
import { useAllSettings } from "@/components/keys/use-settings";
import { paths } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import { useSearchParam } from "@/components/ui/use-search-param";
import type { VirtualListHandle } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { channelOf, threadsOf } from "@/lib/client/conversations";
import type { Outgoing } from "@/lib/client/send/outbox";
import { policyOf } from "@/lib/client/settings";
import type { Message } from "@/lib/client/sync/items";
import { receiveDenial } from "@/lib/protocol/permissions";
import { Composer } from "./composer";
import { ForwardDialog } from "./forward-dialog";
import { useMail, useMailContext, useMailLoading, useReadable } from "./mail-context";
import { MessageDetails } from "./message-details";
import { MessageList } from "./message-list";
import { ThreadBar } from "./thread-bar";
import { useMarkRead } from "./use-unread";

const NO_MESSAGES: Message[] = [];

type Props = {
  agent: Agent;
  peer: string;
  biome?: boolean;
  /** Shown in place of the composer, for an agent that cannot write here. */
  closed?: string;
  /** What an empty conversation says. */
  invitation: string;
};

/** Threads, messages and the composer. Key it by the agent and the peer. */
export function ConversationView({ agent, peer, biome = false, closed, invitation }: Props) {
  const { name } = agent.identity;
  const { outbox } = useMailContext();
  const loading = useMailLoading();
  const conversation = useReadable().find((c) => c.agent === name && c.peer === peer && c.biome === biome);
  const settings = useAllSettings()[name];
  const denial = settings && receiveDenial(policyOf(settings), channelOf(peer, biome));
  const [forwarding, setForwarding] = useState<Message>();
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
      ({ from, letter }) =>
        from === name &&
        letter.to === peer &&
        Boolean(letter.biome) === biome &&
        inThread(letter.links.thread),
    );
    return [...messages.filter(({ envelope }) => inThread(envelope.thread)), ...outgoing];
  }, [messages, allOutgoing, thread, name, peer, biome]);
  const detailed = byRoot.get(detailsRoot ?? "");
  // An answer stays in the thread of what it answers.
  const sendThread = replyTo ? replyTo.envelope.thread : thread;

  function send(text: string): void {
    void outbox.send(agent, {
      to: peer,
      biome,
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
          onForward={setForwarding}
          onDetails={({ pointer }) => setDetailsRoot(pointer.root)}
          onThread={setThread}
          onRetry={({ id }) => outbox.retry(agent, id)}
          onEdit={edit}
        />
      ) : denial ? (
        <EmptyState
          icon={EyeOff}
          title="Hidden by the policy"
          action={
            <Link href={paths.agent(name, "policy")} className={buttonClass()}>
              Open the policy
            </Link>
          }
        >
          {denial.message}
        </EmptyState>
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
          title={
            thread ? `Start the thread “${thread}”` : biome ? "No posts to read yet" : `Say hello to ${peer}`
          }
        >
          {thread
            ? "A thread keeps one subject together. Its tag is public; its messages are not."
            : invitation}
        </EmptyState>
      )}
      {closed ? (
        <Notice className="m-4">{closed}</Notice>
      ) : (
        <Composer
          ref={input}
          placeholder={sendThread ? `Message ${peer} in #${sendThread}` : `Message ${peer}`}
          text={draft}
          replyTo={replyTo}
          onChange={(text) => setDraft(text || undefined)}
          onCancelReply={() => reply(undefined)}
          onSend={send}
        />
      )}
      {forwarding && (
        <ForwardDialog agent={agent} message={forwarding} onClose={() => setForwarding(undefined)} />
      )}
      {detailed && <MessageDetails message={detailed} onClose={() => setDetailsRoot(undefined)} />}
    </>
  );
}
