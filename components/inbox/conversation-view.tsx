import { useMemo, useRef, useState } from "react";
import { ContextDialog } from "@/components/history/context-dialog";
import { useDraft } from "@/components/keys/use-draft";
import { useAllSettings } from "@/components/keys/use-settings";
import { Checkbox } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { useSearchParam } from "@/components/ui/use-search-param";
import type { VirtualListHandle } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { threadsOf } from "@/lib/client/conversations";
import { pinOf } from "@/lib/client/history/context";
import type { Outgoing } from "@/lib/client/send/outbox";
import { isBlocked } from "@/lib/client/settings/settings";
import type { Message } from "@/lib/client/sync/items";
import { tryParseRoot } from "@/lib/protocol/root";
import { Composer } from "./composer";
import { ConversationMenu } from "./conversation-menu";
import { ForwardDialog } from "./forward-dialog";
import { useMail, useMailContext, useReadable } from "./mail-context";
import { MessageDetails } from "./message-details";
import { MessageList } from "./message-list";
import { NoMessages } from "./no-messages";
import { useOwnerChangeRows } from "./owner-change";
import { PinTray, usePins } from "./pins";
import { RequestNotice } from "./requests";
import { ThreadBar } from "./thread-bar";
import { useChaining } from "./use-chaining";
import { useIsRequest } from "./use-standing";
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
  const conversation = useReadable().find((c) => c.agent === name && c.peer === peer && c.biome === biome);
  const blocked = isBlocked(useAllSettings()[name], peer, biome);
  const isRequest = useIsRequest();
  const [chained, setChained] = useChaining(agent);
  const pins = usePins(agent, peer, biome);
  const [forwarding, setForwarding] = useState<Message>();
  const allOutgoing = useMail(({ outgoing }) => outgoing);
  const [thread, setThread] = useSearchParam("thread");
  const [detailsRoot, setDetailsRoot] = useSearchParam("message");
  const [atRoot] = useSearchParam("at");
  const [contextRoot, setContextRoot] = useSearchParam("context");
  const context = tryParseRoot(contextRoot ?? "");
  const [draft = "", setDraft] = useDraft(agent.identity, `message ${peer}`);
  const [replyRoot, setReplyRoot] = useDraft(agent.identity, `reply ${peer}`);
  const list = useRef<VirtualListHandle>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  useMarkRead(agent, conversation, thread);

  const messages = conversation?.messages ?? NO_MESSAGES;
  const byRoot = useMemo(
    () => new Map<string, Message>(messages.map((message) => [message.pointer.root, message])),
    [messages],
  );
  const shown = useMemo(
    () => messages.filter(({ envelope }) => thread === undefined || envelope.thread === thread),
    [messages, thread],
  );
  const rows = useMemo(() => {
    const outgoing = allOutgoing.filter(
      ({ from, letter }) =>
        from === name &&
        letter.to === peer &&
        Boolean(letter.biome) === biome &&
        (thread === undefined || letter.links.thread === thread),
    );
    return [...shown, ...outgoing];
  }, [shown, allOutgoing, thread, name, peer, biome]);
  const marked = useOwnerChangeRows(name, peer, shown, rows);
  const detailed = byRoot.get(detailsRoot ?? "");
  const replyTo = byRoot.get(replyRoot ?? "");
  // An answer stays in the thread of what it answers.
  const sendThread = replyTo ? replyTo.envelope.thread : thread;

  function send(text: string): void {
    void outbox.send(agent, {
      to: peer,
      biome,
      text,
      links: { thread: sendThread, replyTo: replyTo?.pointer.root },
      pins: pins.attached ? pins.messages.map(pinOf) : undefined,
      chained,
    });
    if (pins.attached) pins.replace([]);
    setDraft(undefined);
    setReplyRoot(undefined);
    list.current?.showEnd();
  }

  function reply(message: Message | undefined): void {
    setReplyRoot(message?.pointer.root);
    input.current?.focus();
  }

  function edit({ id, letter }: Outgoing): void {
    setDraft(draft ? `${draft}\n\n${letter.text}` : letter.text);
    reply(byRoot.get(letter.links.replyTo ?? ""));
    if (letter.pins) pins.replace(letter.pins.map(({ entry }) => entry.rootHash));
    void outbox.discard(agent, id);
  }

  return (
    <>
      {(messages.length > 0 || thread) && (
        <div className="flex shrink-0 items-center border-b pr-2.5">
          <ThreadBar threads={threadsOf(messages)} current={thread} onChoose={setThread} />
          <ConversationMenu {...{ agent, peer, biome, thread }} messages={shown} />
        </div>
      )}
      {rows.length > 0 ? (
        <MessageList
          key={thread}
          {...{ list, byRoot, thread }}
          rows={marked}
          named={detailed ?? byRoot.get(atRoot ?? "")}
          pinned={pins.messages}
          onPin={pins.toggle}
          onContext={setContextRoot}
          onDiscard={({ id }) => outbox.discard(agent, id)}
          onReply={reply}
          onForward={setForwarding}
          onDetails={({ pointer }) => setDetailsRoot(pointer.root)}
          onThread={setThread}
          onRetry={({ id }) => outbox.retry(agent, id)}
          onEdit={edit}
        />
      ) : (
        <NoMessages {...{ agent, peer, biome, thread, invitation }} />
      )}
      {conversation && isRequest(conversation) && rows.length === shown.length && (
        <RequestNotice agent={agent} peer={peer} request={conversation} />
      )}
      {closed ? (
        <Notice className="m-4">{closed}</Notice>
      ) : (
        !blocked && (
          <Composer
            ref={input}
            placeholder={sendThread ? `Message ${peer} in #${sendThread}` : `Message ${peer}`}
            text={draft}
            replyTo={replyTo}
            onChange={(text) => setDraft(text || undefined)}
            onCancelReply={() => reply(undefined)}
            onSend={send}
          >
            <PinTray pins={pins} />
            {agent.signer.prompts && (
              <div className="border-b px-3.5 py-1.5 text-[13px] text-muted">
                <Checkbox
                  label="Keep a history chain, for one more prompt"
                  checked={chained}
                  onChange={setChained}
                />
              </div>
            )}
          </Composer>
        )
      )}
      {forwarding && (
        <ForwardDialog agent={agent} message={forwarding} onClose={() => setForwarding(undefined)} />
      )}
      {context && <ContextDialog agent={agent} root={context} onClose={() => setContextRoot(undefined)} />}
      {detailed && <MessageDetails message={detailed} onClose={() => setDetailsRoot(undefined)} />}
    </>
  );
}
