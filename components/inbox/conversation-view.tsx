import { useMemo, useRef, useState } from "react";
import { LeaveRequestNotices } from "@/components/biomes/leave-requests";
import { ContextDialog } from "@/components/history/context-dialog";
import { useAllSettings } from "@/components/keys/use-settings";
import { Checkbox } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { useSearchParam } from "@/components/ui/use-search-param";
import type { VirtualListHandle } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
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
import { UnsentDraft } from "./unsent-draft";
import { useChaining } from "./use-chaining";
import { useMessageDraft } from "./use-message-draft";
import { useIsRequest } from "./use-standing";
import { useMarkRead, useUnread } from "./use-unread";

const NO_MESSAGES: Message[] = [];

type Props = {
  agent: Agent;
  peer: string;
  biome?: boolean;
  /** If set, it is shown in place of the composer. */
  closed?: string;
  invitation: string;
};

/** Shows threads, messages and the composer. `contact` may be a biome. Key it by agent and contact. */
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
  const list = useRef<VirtualListHandle>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const unread = useUnread().in(conversation);
  const markRead = useMarkRead(agent, conversation, unread);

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
  const draft = useMessageDraft(agent, peer, thread, byRoot);

  function send(text: string): void {
    void outbox.send(agent, {
      to: peer,
      biome,
      text,
      links: { thread: draft.thread, replyTo: draft.replyTo?.pointer.root },
      pins: pins.attached ? pins.messages.map(pinOf) : undefined,
      chained,
    });
    if (pins.attached) pins.replace([]);
    draft.discard();
    list.current?.showEnd();
  }

  function reply(message: Message | undefined): void {
    draft.reply(message);
    input.current?.focus();
  }

  function edit({ id, letter }: Outgoing): void {
    draft.restore(letter);
    input.current?.focus();
    if (letter.pins) pins.replace(letter.pins.map(({ entry }) => entry.rootHash));
    void outbox.discard(agent, id);
  }

  return (
    <>
      {(messages.length > 0 || thread) && (
        <div className="flex shrink-0 items-center border-b pr-2.5">
          <ThreadBar {...{ messages, unread }} current={thread} onChoose={setThread} />
          <ConversationMenu {...{ agent, peer, biome, thread }} messages={shown} />
        </div>
      )}
      {rows.length > 0 ? (
        <MessageList
          key={thread}
          {...{ list, byRoot, thread, unread }}
          onRead={markRead}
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
      {!biome && (
        <LeaveRequestNotices
          matches={({ owner, member }) => owner === name && member === peer}
          className="mx-auto w-full max-w-3xl px-4 pb-1"
        />
      )}
      {conversation && isRequest(conversation) && rows.length === shown.length && (
        <RequestNotice agent={agent} peer={peer} request={conversation} />
      )}
      {closed ? (
        <div className="mx-auto w-full max-w-3xl shrink-0 p-4">
          <Notice>{closed}</Notice>
        </div>
      ) : (
        !blocked && (
          <Composer
            ref={input}
            placeholder={draft.thread ? `Message ${peer} in #${draft.thread}` : `Message ${peer}`}
            text={draft.text}
            saved={draft.saved}
            replyTo={draft.replyTo}
            otherThread={thread ? undefined : draft.thread}
            onChange={draft.type}
            onLeaveThread={draft.leaveThread}
            onCancelReply={() => reply(undefined)}
            onSend={send}
          >
            <PinTray agent={name} pins={pins} />
            {agent.signer.prompts && (
              <div className="border-b px-3.5 py-1.5 text-[13px] text-muted">
                <Checkbox
                  label="Keep a history chain (one more wallet prompt)"
                  checked={chained}
                  onChange={setChained}
                />
              </div>
            )}
          </Composer>
        )
      )}
      {(closed || blocked) && draft.text && <UnsentDraft text={draft.text} onDiscard={draft.discard} />}
      {forwarding && (
        <ForwardDialog agent={agent} message={forwarding} onClose={() => setForwarding(undefined)} />
      )}
      {context && <ContextDialog agent={agent} root={context} onClose={() => setContextRoot(undefined)} />}
      {detailed && <MessageDetails message={detailed} onClose={() => setDetailsRoot(undefined)} />}
    </>
  );
}
