"use client";

import { UserCheck } from "lucide-react";
import Link from "next/link";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { useActingAs } from "@/components/shell/acting-as";
import { paths } from "@/components/shell/paths";
import { previewOf } from "@/components/text/body";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import { VirtualList } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { type Conversation, lastIncoming } from "@/lib/client/conversations";
import { explain } from "@/lib/network/errors";
import { onFirstClick } from "./first-click";
import { NotLoaded, PartlyLoaded, useLoadFailure } from "./load-failure";
import { useConversations, useMailLoading } from "./mail-context";
import { PaneHeader } from "./pane-header";
import { useChangedHands } from "./use-owners";
import { useIsRequest, useJudgePeer } from "./use-standing";

/** `request` is set for a pending request, and missing for a blocked contact. */
type Row = { agent: Agent; peer: string; request?: Conversation };

const keyOf = ({ agent, peer }: Row): string => `${agent.identity.name} ${peer}`;

export function useBlocked(): Row[] {
  const { agents } = useDesk();
  const actingAs = useActingAs();
  const settings = useAllSettings();
  return (actingAs ? [actingAs] : agents).flatMap((agent) =>
    Object.entries(settings[agent.identity.name]?.peers ?? {}).flatMap(([peer, standing]) =>
      standing === "blocked" ? { agent, peer } : [],
    ),
  );
}

export function Requests() {
  const { agents } = useDesk();
  const requests = useConversations()
    .filter(useIsRequest())
    .flatMap((request) =>
      agents
        .filter(({ identity }) => identity.name === request.agent)
        .map((agent) => ({ agent, peer: request.peer, request })),
    );
  const changedHands = useChangedHands();
  const [failure, loading] = [useLoadFailure(useActingAs()), useMailLoading()];
  const rows: Row[] = [...requests, ...useBlocked()];
  return (
    <>
      <PaneHeader>
        <div className="min-w-0 leading-tight">
          <h2 className="font-semibold">Requests and blocked</h2>
          <p className="truncate text-muted text-xs">Nobody is told what you decide.</p>
        </div>
      </PaneHeader>
      {rows.length > 0 && <PartlyLoaded failure={failure} className="mx-4 mt-3" />}
      {rows.length === 0 && failure ? (
        <NotLoaded what="Requests" failure={failure} />
      ) : rows.length === 0 && loading ? (
        <Loading what="requests" className="p-4">
          <Skeleton className="h-14" />
        </Loading>
      ) : rows.length === 0 ? (
        <EmptyState icon={UserCheck} title="No requests">
          Someone who writes to you for the first time waits here, until you answer, accept or block them.
        </EmptyState>
      ) : (
        <VirtualList label="Requests and blocked" items={rows} keyOf={keyOf} rowHeight={66}>
          {({ agent, peer, request }) => (
            <div className="mx-4 flex flex-wrap items-center gap-3 border-b py-3">
              <Avatar name={peer} />
              <Link
                href={paths.conversation(agent.identity.name, peer)}
                prefetch={false}
                className="min-w-0 flex-1 basis-32"
              >
                <span className="block truncate font-medium">
                  {peer} <span className="font-normal text-muted text-xs">to {agent.identity.name}</span>
                </span>
                <span className="flex items-center gap-1.5 text-[13px] text-muted">
                  {request && changedHands(request) && <Badge tone="warn">New owner</Badge>}
                  <span className="truncate">{request ? previewOf(request.last.text) : "Blocked"}</span>
                </span>
              </Link>
              <Choices agent={agent} peer={peer} request={request} />
            </div>
          )}
        </VirtualList>
      )}
    </>
  );
}

export function Choices({ agent, peer, request }: Row) {
  const { judge, accept, accepting, error } = useJudgePeer(agent);
  if (!request) {
    return (
      <Button size="small" onClick={onFirstClick(() => judge(peer))}>
        Unblock
      </Button>
    );
  }
  return (
    <div className="flex flex-wrap items-center justify-end gap-2">
      {error !== undefined && (
        <span role="alert" className="text-bad text-xs">
          Not accepted. {explain(error)}
        </span>
      )}
      <Button size="small" look="danger" onClick={onFirstClick(() => judge(peer, "blocked"))}>
        Block
      </Button>
      <Button
        size="small"
        look="primary"
        disabled={accepting}
        onClick={onFirstClick(() => accept([peer], lastIncoming(request)?.pointer))}
      >
        Accept
      </Button>
    </div>
  );
}

export function RequestNotice({ agent, peer, request }: Required<Row>) {
  const changed = useChangedHands()(request);
  return (
    <div className="mx-auto w-full max-w-3xl px-4 pb-1">
      <Notice tone={changed ? "warn" : "neutral"} action={<Choices {...{ agent, peer, request }} />}>
        {changed
          ? `${changed} has a new owner. If you accept, the runner answers with no history.`
          : `You have not written to ${peer} before. Accepting them lets this agent’s runner answer them too.`}
      </Notice>
    </div>
  );
}
