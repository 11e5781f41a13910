import { UserCheck } from "lucide-react";
import { useActingAs } from "@/components/session/acting-as";
import {
  IncompleteListNotice,
  LoadFailedState,
  useMailLoadFailure,
} from "@/components/session/mail/load-failure";
import { useDirectConversations, useMailLoading } from "@/components/session/mail/mail-context";
import { useConsentActions, useIsMessageRequest } from "@/components/session/mail/use-consent";
import { useFindTransferredName } from "@/components/session/mail/use-ownerships";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { AppLink, Button, ignoreRepeatClicks } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { paths } from "@/components/ui/routing/paths";
import { EmptyState, Loading } from "@/components/ui/states";
import { formatPreview } from "@/components/ui/text/body";
import { VirtualList } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { type Conversation, lastIncomingMessage } from "@/lib/client/conversations/conversations";
import { formatError } from "@/lib/network/errors";
import { PaneHeader } from "./pane-header";

/** `request` is set for a pending request, and missing for a blocked contact. */
type ContactRow = { agent: Agent; contact: string; request?: Conversation };

const keyOf = ({ agent, contact }: ContactRow): string => `${agent.identity.name} ${contact}`;

export function useBlockedContacts(): ContactRow[] {
  const { agents } = useSession();
  const actingAs = useActingAs();
  const settings = useAllSettings();
  return (actingAs ? [actingAs] : agents).flatMap((agent) =>
    Object.entries(settings[agent.identity.name]?.peers ?? {}).flatMap(([contact, consent]) =>
      consent === "blocked" ? { agent, contact } : [],
    ),
  );
}

export function RequestsPane() {
  const { agents } = useSession();
  const requests = useDirectConversations()
    .filter(useIsMessageRequest())
    .flatMap((request) =>
      agents
        .filter(({ identity }) => identity.name === request.agent)
        .map((agent) => ({ agent, contact: request.peer, request })),
    );
  const findTransferredName = useFindTransferredName();
  const [failure, loading] = [useMailLoadFailure(useActingAs()), useMailLoading()];
  const rows: ContactRow[] = [...requests, ...useBlockedContacts()];
  return (
    <>
      <PaneHeader>
        <div className="min-w-0 leading-tight">
          <h2 className="font-semibold">Requests and blocked</h2>
          <p className="truncate text-muted text-xs">Nobody is told what you decide.</p>
        </div>
      </PaneHeader>
      {rows.length > 0 && <IncompleteListNotice failure={failure} className="mx-4 mt-3" />}
      {rows.length === 0 && failure ? (
        <LoadFailedState what="Requests" failure={failure} />
      ) : rows.length === 0 && loading ? (
        <Loading what="requests" className="p-4" skeleton="h-14" />
      ) : rows.length === 0 ? (
        <EmptyState icon={UserCheck} title="No requests">
          Someone who writes to you for the first time waits here, until you answer, accept or block them.
        </EmptyState>
      ) : (
        <VirtualList label="Requests and blocked" items={rows} getKey={keyOf} rowHeight={66}>
          {({ agent, contact, request }) => (
            <div className="mx-4 flex flex-wrap items-center gap-3 border-b py-3">
              <Avatar name={contact} />
              <AppLink
                href={paths.conversation(agent.identity.name, contact)}
                className="min-w-0 flex-1 basis-32"
              >
                <span className="block truncate font-medium">
                  {contact} <span className="font-normal text-muted text-xs">to {agent.identity.name}</span>
                </span>
                <span className="flex items-center gap-1.5 text-[13px] text-muted">
                  {request && findTransferredName(request) && <Badge tone="warn">New owner</Badge>}
                  <span className="truncate">{request ? formatPreview(request.last.text) : "Blocked"}</span>
                </span>
              </AppLink>
              <ConsentButtons agent={agent} contact={contact} request={request} />
            </div>
          )}
        </VirtualList>
      )}
    </>
  );
}

export function ConsentButtons({ agent, contact, request }: ContactRow) {
  const { setConsent, accept, accepting, error } = useConsentActions(agent);
  const block = () => setConsent(contact, "blocked");
  if (!request) {
    return (
      <Button size="small" onClick={ignoreRepeatClicks(() => setConsent(contact))}>
        Unblock
      </Button>
    );
  }
  return (
    <div className="flex flex-wrap items-center justify-end gap-2">
      {error !== undefined && (
        <span role="alert" className="text-bad text-xs">
          Not accepted. {formatError(error)}
        </span>
      )}
      <Button size="small" variant="danger" onClick={ignoreRepeatClicks(block)}>
        Block
      </Button>
      <Button
        size="small"
        variant="primary"
        disabled={accepting}
        onClick={ignoreRepeatClicks(() => accept([contact], lastIncomingMessage(request)?.pointer))}
      >
        Accept
      </Button>
    </div>
  );
}

export function MessageRequestNotice({ agent, contact, request }: Required<ContactRow>) {
  const transferredName = useFindTransferredName()(request);
  const buttons = <ConsentButtons {...{ agent, contact, request }} />;
  return (
    <div className="mx-auto w-full max-w-3xl px-4 pb-1">
      <Notice tone={transferredName ? "warn" : "neutral"} action={buttons}>
        {transferredName
          ? `${transferredName} has a new owner. If you accept, the runner answers with no history.`
          : `You have not written to ${contact} before. Accepting them lets this agent’s runner answer them too.`}
      </Notice>
    </div>
  );
}
