import { ChevronLeft, Download, History, SearchX } from "lucide-react";
import { useParams } from "next/navigation";
import { useAgent } from "@/components/session/unlocked-session";
import { RetryButton } from "@/components/ui/action-button";
import { ButtonLink, IconButton } from "@/components/ui/button";
import { NotFound } from "@/components/ui/fallbacks";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { Menu } from "@/components/ui/menu";
import { formatCount } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { PageHeader } from "@/components/ui/page-layout";
import { Link } from "@/components/ui/routing/link";
import { paths, useNameParam } from "@/components/ui/routing/paths";
import { SegmentedControl } from "@/components/ui/segmented-control";
import { EmptyState, Loading } from "@/components/ui/states";
import { VirtualList } from "@/components/ui/virtual-list";
import type { Agent } from "@/lib/client/agent";
import { entryToTranscriptLine } from "@/lib/client/history/transcript";
import { findHistoryBreaks, type HistoryTranscriptEntry, type WalkResult } from "@/lib/client/history/walk";
import { type Root, tryParseRoot } from "@/lib/protocol/root";
import { HistoryChainView } from "./chain-view";
import { ExportMenuItems } from "./export-menu-items";
import { HistoryEntryView } from "./history-entry";
import { useHistoryWalk } from "./use-history-walk";

const VIEWS = ["Chain", "Transcript"] as const;

export function HistoryPage() {
  const name = useNameParam("agent");
  const agent = useAgent(name);
  const root = tryParseRoot(`${useParams().root}`);
  if (!name || !root) return <NotFound reason="This link does not name a history chain." />;
  if (!agent) return <NotFound reason={`This chain is read as ${name}, which is not unlocked here.`} />;
  return <HistoryView key={`${name} ${root}`} agent={agent} root={root} />;
}

function HistoryView({ agent, root }: { agent: Agent; root: Root }) {
  const reader = agent.identity.name;
  const { data: walk, error, refetch } = useHistoryWalk(agent, root);
  const [viewParam, setViewParam] = useSearchParam("view");
  const view = viewParam === "transcript" ? "Transcript" : "Chain";
  const setView = (next: string) => setViewParam(next.toLowerCase());
  const { peer, biome, thread } = walk?.subject ?? {};
  const entries = walk?.transcript ?? [];
  const transcript = () => ({ reader, peer, thread, messages: entries.map(entryToTranscriptLine) });
  const missingRoot =
    walk && !peer
      ? findHistoryBreaks(walk).find((link) => link.root === root && link.state === "missing")
      : undefined;
  const retryButton = <RetryButton onRetry={refetch} />;
  const exportButton = (
    <IconButton icon={Download} label="Export the transcript" disabled={entries.length === 0} />
  );
  return (
    <>
      <PageHeader title="History">
        <SegmentedControl options={VIEWS} value={view} onChange={setView} />
        <Menu trigger={exportButton}>
          <ExportMenuItems transcript={transcript} />
        </Menu>
      </PageHeader>
      {walk && peer && (
        <p className="flex shrink-0 flex-wrap items-center gap-x-4 gap-y-1 border-b px-4 py-2.5 text-[13px] sm:px-6">
          <Link
            href={paths.thread(reader, peer, { biome, thread })}
            className="flex min-w-0 items-center gap-1 font-medium hover:underline"
          >
            <ChevronLeft aria-hidden className="-ml-1 size-4 shrink-0 text-muted" />
            <span className="truncate">
              {biome ? peer : `${reader} and ${peer}`}{" "}
              <span className="font-normal text-muted">
                {thread ? `in #${thread.slice(0, 100)}` : "outside threads"}
              </span>
            </span>
          </Link>
          <span className="text-muted">{summarizeWalk(walk)}</span>
        </p>
      )}
      <ErrorNotice error={error} action={retryButton} className="m-4" />
      {walk && !missingRoot && findHistoryBreaks(walk).some(({ state }) => state === "missing") && (
        <Notice tone="warn" action={retryButton} className="m-2">
          The walk ended early at a link that could not be fetched or checked.
        </Notice>
      )}
      {!walk ? (
        !error && (
          <Loading
            what="the chain"
            className="mx-auto w-full max-w-3xl space-y-4 p-4 sm:p-6"
            skeleton={["h-32", "h-20", "h-20"]}
          />
        )
      ) : missingRoot ? (
        <EmptyState
          icon={SearchX}
          title="Nothing was found at this root"
          action={
            <>
              <ButtonLink href={paths.openHistory} size="small">
                Paste another
              </ButtonLink>
              {retryButton}
            </>
          }
        >
          {missingRoot.detail} Check that it was copied whole, and is from this network.
        </EmptyState>
      ) : view === "Transcript" ? (
        <TranscriptView entries={entries} />
      ) : (
        <HistoryChainView walk={walk} />
      )}
    </>
  );
}

function summarizeWalk(walk: WalkResult): string {
  const links = walk.segments.flatMap((segment) => segment.links);
  const count = (linkState: string) => links.filter(({ state }) => state === linkState).length;
  const misquoted = walk.transcript.filter(({ check }) => check === "differs").length;
  const others: [number, string][] = [
    [walk.segments.filter(({ forksFrom }) => forksFrom).length, "fork"],
    [count("missing"), "gap"],
    [count("sealed"), "sealed link"],
    [count("refused"), "refused link"],
    [misquoted, "misquoted message"],
  ];
  const parts = others.flatMap(([number, noun]) => (number > 0 ? formatCount(number, noun) : []));
  return [formatCount(count("verified"), "verified link"), ...parts].join(", ");
}

const keyOf = ({ ts, from, rootHash }: HistoryTranscriptEntry): string => `${ts} ${from} ${rootHash}`;

function TranscriptView({ entries }: { entries: HistoryTranscriptEntry[] }) {
  if (entries.length === 0) {
    return (
      <EmptyState icon={History} title="Nothing to read">
        No link of this chain could be opened.
      </EmptyState>
    );
  }
  return (
    <VirtualList label="Transcript" items={entries} getKey={keyOf} rowHeight={68} focusable>
      {(entry) => (
        <div className="mx-auto max-w-3xl px-4 py-2.5 sm:px-6">
          <HistoryEntryView entry={entry} />
        </div>
      )}
    </VirtualList>
  );
}
