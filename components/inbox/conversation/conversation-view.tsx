import { useMemo, useRef, useState } from "react";
import { FetchFilesContext } from "@/components/files/message-files";
import { useAttachments } from "@/components/files/use-attachments";
import { PinnedContextDialog } from "@/components/history/pinned-context-dialog";
import { LeaveRequestNotices } from "@/components/records/biome-notices/leave-requests";
import { type BiomeView, isJoined, useMemberships } from "@/components/session/biomes/use-biomes";
import { useMailState, useMailStore, useReadableConversations } from "@/components/session/mail/mail-context";
import { useIsMessageRequest } from "@/components/session/mail/use-consent";
import { useMarkRead, useUnread } from "@/components/session/mail/use-unread";
import { useAllSettings, useChainHistorySetting } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { Checkbox } from "@/components/ui/field";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { Notice } from "@/components/ui/notice";
import type { VirtualListHandle } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { lastValidBiomeDocument } from "@/lib/client/biomes/history";
import { toPinnedMessage } from "@/lib/client/history/context";
import type { OutboxItem } from "@/lib/client/outbox/outbox";
import { buildRoundRequest } from "@/lib/client/requests/ask-team";
import { foldRounds } from "@/lib/client/requests/fold-rounds";
import { isBlocked } from "@/lib/client/settings/settings";
import type { InboxMessage } from "@/lib/client/sync/items";
import { parseBody, parseContent } from "@/lib/protocol/request";
import { tryParseRoot } from "@/lib/protocol/root";
import { addressesTeam, readTeam } from "@/lib/protocol/team";
import { Composer, UnsentDraft } from "../composer/composer";
import { PinTray, usePinnedContext } from "../composer/pins";
import { useMessageDraft } from "../composer/use-message-draft";
import { WakeHint } from "../composer/wake-hint";
import { MessageDetailsDialog } from "../messages/message-details";
import { MessageList } from "../messages/message-list";
import { useOwnerChangeRows } from "../messages/owner-change";
import { MessageRequestNotice } from "../panes/requests-pane";
import { useRequestIndex } from "../rounds/use-rounds";
import { ConversationTurnsContext, useLoadConversationTurns } from "../turns/use-conversation-turns";
import { ConversationMenu } from "./conversation-menu";
import { EmptyConversation } from "./empty-conversation";
import { ForwardDialog } from "./forward-dialog";
import { ThreadBar } from "./thread-bar";

const NO_MESSAGES: InboxMessage[] = [];

type Props = {
  agent: Agent;
  contact: string;
  /** Set if `contact` is a biome. */
  feed?: BiomeView;
  /** If set, it is shown in place of the composer. */
  readOnlyReason?: string;
  emptyText: string;
  /** Turn it off where the conversation is only a part of the page. */
  autoFocus?: boolean;
};

/** Shows threads, messages and the composer. `contact` may be a biome. Key it by agent and contact. */
export function ConversationView({
  agent,
  contact,
  feed,
  readOnlyReason,
  emptyText,
  autoFocus = true,
}: Props) {
  const { name } = agent.identity;
  const biome = feed !== undefined;
  const document = lastValidBiomeDocument(feed?.history);
  const { agentNames } = useSession();
  const mentionable = document
    ? ["all", ...document.members.map(({ ens }) => ens)]
    : [contact, ...agentNames];
  const { outbox } = useMailStore();
  const conversation = useReadableConversations().find(
    (c) => c.agent === name && c.peer === contact && c.biome === biome,
  );
  const blocked = isBlocked(useAllSettings()[name], contact, biome);
  const isRequest = useIsMessageRequest();
  const [chained, setChained] = useChainHistorySetting(agent);
  const pins = usePinnedContext(agent, contact, biome);
  const [forwarding, setForwarding] = useState<InboxMessage>();
  const allOutgoing = useMailState(({ outgoing }) => outgoing);
  const [thread, setThread] = useSearchParam("thread");
  const [detailsRoot, setDetailsRoot] = useSearchParam("message");
  const [atRoot] = useSearchParam("at");
  const [contextRoot, setContextRoot] = useSearchParam("context");
  const context = tryParseRoot(contextRoot ?? "");
  const list = useRef<VirtualListHandle>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const unread = useUnread().inConversation(conversation);
  const markRead = useMarkRead(agent, conversation, unread);

  const messages = conversation?.messages ?? NO_MESSAGES;
  const byRoot = useMemo(
    () => new Map<string, InboxMessage>(messages.map((message) => [message.pointer.root, message])),
    [messages],
  );
  const shown = useMemo(
    () => messages.filter(({ envelope }) => thread === undefined || envelope.thread === thread),
    [messages, thread],
  );
  const rows = useMemo(() => {
    const outgoing = allOutgoing.filter(
      ({ from, letter: unsent }) =>
        from === name &&
        unsent.to === contact &&
        Boolean(unsent.biome) === biome &&
        (thread === undefined || unsent.links.thread === thread),
    );
    return [...shown, ...outgoing];
  }, [shown, allOutgoing, thread, name, contact, biome]);
  const rowsWithOwnerChanges = useOwnerChangeRows(name, contact, shown, rows);
  const requests = useRequestIndex(messages, feed?.history);
  const foldedRows = useMemo(
    () => (requests ? foldRounds(rowsWithOwnerChanges, requests) : rowsWithOwnerChanges),
    [rowsWithOwnerChanges, requests],
  );
  const turns = useLoadConversationTurns(shown);
  const detailsMessage = byRoot.get(detailsRoot ?? "");
  const draft = useMessageDraft(agent, contact, thread, byRoot);

  const attachments = useAttachments(`message ${name} ${contact}`);
  const isStranger = conversation !== undefined && isRequest(conversation);
  const [membership] = useMemberships(feed ? [feed] : []);
  const isUnwanted = isStranger || blocked || membership?.status === "invited";
  const fetchWhen = isUnwanted
    ? "never"
    : !biome || (membership && isJoined(membership))
      ? "shown"
      : "clicked";

  function send(text: string): Promise<void> {
    const team = document && !draft.replyTo && addressesTeam(text, contact) && readTeam(document);
    const links = { thread: draft.thread, replyTo: draft.replyTo?.pointer.root };
    const message = {
      ...(team ? buildRoundRequest(contact, team, text, draft.thread) : { to: contact, biome, text, links }),
      pins: pins.attached ? pins.messages.map(toPinnedMessage) : undefined,
      chained,
    };
    return attachments.sealInto(agent, message, (complete) => {
      void outbox.send(agent, complete);
      if (pins.attached) pins.replace([]);
      draft.discard();
      list.current?.scrollToEnd();
    });
  }

  function reply(message: InboxMessage | undefined): void {
    draft.setReplyTo(message);
    input.current?.focus();
  }

  function edit({ id, letter: unsent }: OutboxItem): void {
    const body = parseBody(unsent.text);
    // A question to the team comes back as a post that asks it again.
    const isRound = biome && body?.kind === "request";
    const question =
      isRound && (addressesTeam(body.markdown, contact) ? body.markdown : `@all ${body.markdown}`);
    const { markdown, files } = parseContent(unsent.text);
    draft.restore({ ...unsent, text: question || (files.length > 0 ? markdown : unsent.text) });
    attachments.restore(unsent);
    input.current?.focus();
    if (unsent.pins) pins.replace(unsent.pins.map(({ entry }) => entry.rootHash));
    void outbox.discard(agent, id);
  }

  return (
    <FetchFilesContext value={fetchWhen}>
      <div data-drop-zone className="contents">
        {(messages.length > 0 || thread) && (
          <div className="flex shrink-0 items-center border-b pr-2.5">
            <ThreadBar {...{ messages, unread }} current={thread} onSelect={setThread} />
            <ConversationMenu {...{ agent, contact, biome, thread }} messages={shown} />
          </div>
        )}
        {rows.length > 0 ? (
          <ConversationTurnsContext value={turns}>
            <MessageList
              key={thread}
              {...{ list, byRoot, thread, unread }}
              onRead={markRead}
              rows={foldedRows}
              biome={document}
              linkedMessage={detailsMessage ?? byRoot.get(atRoot ?? "")}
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
          </ConversationTurnsContext>
        ) : (
          <EmptyConversation {...{ agent, contact, biome, thread, emptyText }} />
        )}
        {!biome && (
          <LeaveRequestNotices
            matches={({ owner, member }) => owner === name && member === contact}
            className="mx-auto w-full max-w-3xl px-4 pb-1"
          />
        )}
        {conversation && isStranger && rows.length === shown.length && (
          <MessageRequestNotice agent={agent} contact={contact} request={conversation} />
        )}
        {readOnlyReason && (
          <div className="mx-auto w-full max-w-3xl shrink-0 p-4">
            <Notice>{readOnlyReason}</Notice>
          </div>
        )}
        {!readOnlyReason && !blocked && (
          <Composer
            ref={input}
            {...{ agent, contact, draft, attachments, autoFocus }}
            shownThread={thread}
            mentionable={[...new Set(mentionable)].filter((each) => each !== name)}
            hint={
              document && (
                <WakeHint
                  text={draft.text}
                  isReply={draft.replyTo !== undefined}
                  sender={name}
                  biome={document}
                />
              )
            }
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
        )}
        {(readOnlyReason || blocked) && draft.text && (
          <UnsentDraft text={draft.text} onDiscard={draft.discard} />
        )}
        {forwarding && (
          <ForwardDialog agent={agent} message={forwarding} onClose={() => setForwarding(undefined)} />
        )}
        {context && (
          <PinnedContextDialog agent={agent} root={context} onClose={() => setContextRoot(undefined)} />
        )}
        {detailsMessage && (
          <MessageDetailsDialog message={detailsMessage} onClose={() => setDetailsRoot(undefined)} />
        )}
      </div>
    </FetchFilesContext>
  );
}
