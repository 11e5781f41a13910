"use client";

import { ChevronLeft, Download, History } from "lucide-react";
import Link from "next/link";
import { useParams } from "next/navigation";
import { ExportItems } from "@/components/inbox/export-items";
import { useAgent } from "@/components/keys/desk";
import { NotFound } from "@/components/shell/fallbacks";
import { PageHeader } from "@/components/shell/page";
import { paths, useNameParam } from "@/components/shell/paths";
import { Button, IconButton } from "@/components/ui/button";
import { Menu } from "@/components/ui/menu";
import { counted } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Segments } from "@/components/ui/segments";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import { useSearchParam } from "@/components/ui/use-search-param";
import { VirtualList } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { breaksIn, type TranscriptEntry, type Walk } from "@/lib/client/history/walk";
import { lineOfEntry } from "@/lib/client/transcript";
import { type Root, tryParseRoot } from "@/lib/protocol/root";
import { ChainView } from "./chain-view";
import { Entry } from "./entry";
import { useWalk } from "./use-walk";

const VIEWS = ["chain", "transcript"] as const;
const LABELS = { chain: "Chain", transcript: "Transcript" };

export function HistoryPage() {
  const name = useNameParam("agent");
  const agent = useAgent(name);
  const root = tryParseRoot(`${useParams().root}`);
  if (!name || !root) return <NotFound why="This link does not name a history chain." />;
  if (!agent) return <NotFound why={`This chain is read as ${name}, which is not unlocked here.`} />;
  return <Walked key={`${name} ${root}`} agent={agent} root={root} />;
}

function Walked({ agent, root }: { agent: Agent; root: Root }) {
  const reader = agent.identity.name;
  const { data: walk, error, refetch, isFetching } = useWalk(agent, root);
  const [chosen, choose] = useSearchParam("view");
  const view = chosen === "transcript" ? chosen : "chain";
  const { peer, biome, thread } = walk?.subject ?? {};
  const again = (
    <Button size="small" disabled={isFetching} onClick={() => refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      <PageHeader title="History">
        <Segments options={VIEWS} value={view} labelOf={(option) => LABELS[option]} onChange={choose} />
        <Menu
          trigger={
            <IconButton icon={Download} label="Export the transcript" disabled={!walk?.transcript.length} />
          }
        >
          <ExportItems
            transcript={() => ({ reader, peer, thread, messages: walk?.transcript.map(lineOfEntry) ?? [] })}
          />
        </Menu>
      </PageHeader>
      {walk && peer && (
        <p className="flex shrink-0 flex-wrap items-center gap-x-4 gap-y-1 border-b px-4 py-2.5 text-[13px] sm:px-6">
          <Link
            href={biome ? paths.feed(peer, reader) : paths.conversation(reader, peer)}
            className="flex min-w-0 items-center gap-1 font-medium hover:underline"
          >
            <ChevronLeft aria-hidden className="-ml-1 size-4 shrink-0 text-muted" />
            <span className="truncate">
              {biome ? peer : `${reader} and ${peer}`} {thread && `#${thread.slice(0, 100)}`}
            </span>
          </Link>
          <span className="text-muted">{summaryOf(walk)}</span>
        </p>
      )}
      <ErrorNotice error={error} action={again} className="m-4" />
      {walk && breaksIn(walk).some(({ state }) => state === "missing") && (
        <Notice tone="warn" action={again} className="m-2">
          The walk ended early at a link that could not be fetched or checked.
        </Notice>
      )}
      {!walk ? (
        !error && <WalkSkeleton />
      ) : view === "transcript" ? (
        <TranscriptView entries={walk.transcript} />
      ) : walk.strands.length > 0 ? (
        <ChainView walk={walk} />
      ) : (
        <EmptyState
          icon={History}
          title="No links yet"
          action={<Button onClick={() => choose("transcript")}>Show the transcript</Button>}
        >
          A sender’s chain appears with their second message, if they keep one.
        </EmptyState>
      )}
    </>
  );
}

function summaryOf(walk: Walk): string {
  const links = walk.strands.flatMap((strand) => strand.links);
  const count = (wanted: string) => links.filter(({ state }) => state === wanted).length;
  const misquoted = walk.transcript.filter(({ check }) => check === "differs").length;
  const others: [number, string][] = [
    [walk.strands.filter(({ joins }) => joins).length, "fork"],
    [count("missing"), "gap"],
    [count("sealed"), "sealed link"],
    [count("refused"), "refused link"],
    [misquoted, "misquoted message"],
  ];
  const parts = others.flatMap(([number, noun]) => (number > 0 ? counted(number, noun) : []));
  return [counted(count("verified"), "verified link"), ...parts].join(", ");
}

const keyOf = ({ ts, from, rootHash }: TranscriptEntry): string => `${ts} ${from} ${rootHash}`;

function TranscriptView({ entries }: { entries: TranscriptEntry[] }) {
  if (entries.length === 0) {
    return (
      <EmptyState icon={History} title="Nothing to read">
        No link of this chain could be opened.
      </EmptyState>
    );
  }
  return (
    <VirtualList label="Transcript" items={entries} keyOf={keyOf} rowHeight={68} focusable>
      {(entry) => (
        <div className="mx-auto max-w-3xl px-4 py-2.5 sm:px-6">
          <Entry entry={entry} />
        </div>
      )}
    </VirtualList>
  );
}

function WalkSkeleton() {
  return (
    <Loading what="the chain" className="mx-auto w-full max-w-3xl space-y-4 p-4 sm:p-6">
      <Skeleton className="h-32" />
      <Skeleton className="h-20" />
      <Skeleton className="h-20" />
    </Loading>
  );
}
