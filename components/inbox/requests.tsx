"use client";

import { UserCheck } from "lucide-react";
import Link from "next/link";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { useActingAs } from "@/components/shell/acting-as";
import { paths } from "@/components/shell/paths";
import { previewOf } from "@/components/text/body";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { EmptyState } from "@/components/ui/states";
import { VirtualList } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { useConversations } from "./mail-context";
import { PaneHeader } from "./pane-header";
import { useIsRequest, useJudgePeer } from "./use-standing";

/** It has a `text` if it is a request, and none if the peer is blocked. */
type Row = { agent: Agent; peer: string; text?: string };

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
    .flatMap(({ agent: name, peer, last }) =>
      agents
        .filter(({ identity }) => identity.name === name)
        .map((agent) => ({ agent, peer, text: last.text })),
    );
  const rows: Row[] = [...requests, ...useBlocked()];
  return (
    <>
      <PaneHeader>
        <div className="min-w-0 leading-tight">
          <h2 className="font-semibold">Requests and blocked</h2>
          <p className="truncate text-muted text-xs">Nobody is told what you decide.</p>
        </div>
      </PaneHeader>
      {rows.length === 0 ? (
        <EmptyState icon={UserCheck} title="No requests">
          Someone who writes to you for the first time waits here, until you answer, accept or block them.
        </EmptyState>
      ) : (
        <VirtualList label="Requests and blocked" items={rows} keyOf={keyOf} rowHeight={66}>
          {({ agent, peer, text }) => (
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
                <span className="block truncate text-[13px] text-muted">
                  {text === undefined ? "Blocked" : previewOf(text)}
                </span>
              </Link>
              <Choices agent={agent} peer={peer} blocked={text === undefined} />
            </div>
          )}
        </VirtualList>
      )}
    </>
  );
}

export function Choices({ agent, peer, blocked }: Omit<Row, "text"> & { blocked: boolean }) {
  const judge = useJudgePeer(agent);
  if (blocked) {
    return (
      <Button size="small" onClick={() => judge(peer)}>
        Unblock
      </Button>
    );
  }
  return (
    <div className="flex gap-2">
      <Button size="small" look="danger" onClick={() => judge(peer, "blocked")}>
        Block
      </Button>
      <Button size="small" look="primary" onClick={() => judge(peer, "accepted")}>
        Accept
      </Button>
    </div>
  );
}

export function RequestNotice({ agent, peer }: Omit<Row, "text">) {
  return (
    <div className="mx-auto w-full max-w-3xl px-4 pb-1">
      <Notice action={<Choices agent={agent} peer={peer} blocked={false} />}>
        You have not written to {peer} before. Accepting them lets this agent’s runner answer them too.
      </Notice>
    </div>
  );
}
