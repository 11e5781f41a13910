import clsx from "clsx";
import { Hand, type LucideIcon, MessageSquare, Waypoints, Wrench } from "lucide-react";
import { useMemo, useState } from "react";
import { Avatar } from "@/components/ui/avatar";
import { formatDuration } from "@/components/ui/duration";
import { formatCount } from "@/components/ui/name";
import { Section } from "@/components/ui/page-layout";
import { useNow } from "@/components/ui/time";
import { buildTrees, flattenTrees, nodeTimes, type TreeNode } from "@/lib/client/activity/tree";
import { type Span, splitTurnId, sumTokens, type Turn, type TurnState } from "@/lib/client/activity/turn";
import { formatTokenSplit, formatTokens } from "../format";
import { StateBadge } from "../state-badge";
import { NodeDetails } from "./node-details";
import { ApprovalCard } from "./turn-actions";

const SPAN_ICONS: Record<Span["kind"], LucideIcon> = {
  tool: Wrench,
  approval: Hand,
  ask: MessageSquare,
  member: MessageSquare,
};

const BAR_COLOURS: Record<TurnState, string> = {
  queued: "bg-line-strong",
  working: "bg-accent motion-safe:animate-pulse",
  "needs-approval": "bg-warn motion-safe:animate-pulse",
  completed: "bg-accent",
  failed: "bg-bad",
  canceled: "bg-muted",
  skipped: "bg-line-strong",
};

const ROW_CLASS =
  "grid w-full grid-cols-[minmax(0,1fr)_auto] items-center gap-x-3 gap-y-1.5 px-3 text-left @2xl:grid-cols-[minmax(0,1.3fr)_7.5rem_3rem_3.5rem_4rem_minmax(0,1fr)]";

type Props = { id: string; turns: Turn[] /** The turn whose details show at first. */; initial?: string };

/** Who asked whom, as a tree with a waterfall. A row opens its details below. */
export function TurnTree({ id, turns, initial }: Props) {
  const nodes = useMemo(() => flattenTrees(buildTrees(turns, id)), [turns, id]);
  const [selected, setSelected] = useState(initial);
  const times = nodes.map(nodeTimes);
  const isRunning = times.some(({ endedAt }) => endedAt === undefined);
  const now = useNow(isRunning);
  if (nodes.length === 0) return null;
  const start = Math.min(...times.map(({ startedAt }) => startedAt));
  const end = Math.max(start + 1, ...times.map(({ endedAt }) => endedAt ?? now));
  const shown = nodes.flatMap(({ turn }) => turn ?? []);
  const counts = shown.flatMap(({ tokens }) => tokens ?? []);
  const total = sumTokens(counts);
  const about = shown.some(({ isEstimate }) => isEstimate) ? "about " : "";
  const totals = [
    formatCount(shown.length, "turn"),
    formatDuration(end - start),
    counts.length > 0 && `${about}${formatTokens(total)} tokens (${formatTokenSplit(total)})`,
  ];
  const current = nodes.find(({ key }) => key === selected);
  return (
    <>
      {shown.map((turn) => (
        <ApprovalCard key={turn.id} turn={turn} />
      ))}
      <Section title="Turns" description={totals.filter(Boolean).join(" · ")}>
        <div className="@container overflow-hidden rounded-xl border">
          <div
            aria-hidden
            className={`${ROW_CLASS} h-9 bg-panel font-medium text-muted text-xs @max-2xl:hidden`}
          >
            <span>Agent or step</span>
            <span>State</span>
            <span>Anima</span>
            <span className="text-right">Tokens</span>
            <span className="text-right">Time</span>
            <span className="flex justify-between font-normal">
              <span>0</span>
              {formatDuration(end - start)}
            </span>
          </div>
          <ul aria-label="Tree of turns" className="divide-y @2xl:border-t">
            {nodes.map((node) => (
              <li key={node.key}>
                <TreeRow
                  {...{ node, start, end, now }}
                  isSelected={node === current}
                  onSelect={() => setSelected(node.key)}
                />
              </li>
            ))}
          </ul>
        </div>
      </Section>
      {current && <NodeDetails node={current} turns={shown} />}
    </>
  );
}

type RowProps = {
  node: TreeNode & { depth: number };
  start: number;
  end: number;
  now: number;
  isSelected: boolean;
  onSelect(): void;
};

function TreeRow({ node, start, end, now, isSelected, onSelect }: RowProps) {
  const { turn, span, depth } = node;
  const { state, startedAt, endedAt = Math.min(now, end) } = nodeTimes(node);
  const beganAt = turn ? (turn.beganAt ?? (turn.endedAt ? startedAt : endedAt)) : startedAt;
  const place = (from: number, to: number) => ({
    left: `min(${(100 * (from - start)) / (end - start)}%, 100% - 3px)`,
    width: `${(100 * (to - from)) / (end - start)}%`,
  });
  const colour = span?.kind === "approval" ? "bg-warn" : BAR_COLOURS[state];
  return (
    <button
      type="button"
      aria-pressed={isSelected}
      onClick={onSelect}
      className={clsx(
        ROW_CLASS,
        "min-h-10 py-2 text-[13px] -outline-offset-2",
        isSelected ? "bg-accent-soft/50" : "hover:bg-panel",
      )}
    >
      <span
        className="flex min-w-0 items-center gap-2"
        style={{ paddingInlineStart: `${Math.min(depth, 8)}rem` }}
      >
        <span className="sr-only">Level {depth + 1}: </span>
        {turn ? <TurnLabel turn={turn} /> : <SpanLabel span={span} />}
      </span>
      <span className="flex">
        <StateBadge state={state} />
      </span>
      <span className="col-span-2 flex items-center gap-3 text-muted tabular-nums @2xl:contents">
        <span className="@max-2xl:empty:hidden">
          {turn?.anima && (
            <>
              <span className="sr-only">Anima </span>v{turn.anima}
            </>
          )}
        </span>
        <span className="whitespace-nowrap text-right @max-2xl:empty:hidden">
          {turn?.tokens && (
            <>
              {formatTokens(turn.tokens)}
              <span className="@2xl:sr-only"> tokens</span>
            </>
          )}
        </span>
        <span className="whitespace-nowrap text-right">{formatDuration(endedAt - startedAt)}</span>
        <span aria-hidden className="relative h-2 @max-2xl:ml-auto @max-2xl:w-2/5 shrink-0">
          {beganAt > startedAt && (
            <span className="absolute top-0.75 h-0.5 bg-line-strong" style={place(startedAt, beganAt)} />
          )}
          {state !== "queued" && (
            <span
              className={clsx("absolute h-2 min-w-0.75 rounded-sm", colour, span && "opacity-60")}
              style={place(beganAt, endedAt)}
            />
          )}
        </span>
      </span>
    </button>
  );
}

function TurnLabel({ turn: { id, agent, source, biome } }: { turn: Turn }) {
  const { number } = splitTurnId(id);
  // A team's task is served by its lead.
  const name = source === "task" && biome ? biome : agent;
  return (
    <>
      <Avatar name={name} size="small" />
      <span className="truncate font-medium">{name}</span>
      {number > 1 && (
        <span className="shrink-0 text-muted">
          {source === "task" ? "turn" : "try"} {number}
        </span>
      )}
    </>
  );
}

function SpanLabel({ span: { kind, name, taskId } }: { span: Span }) {
  const Icon = taskId ? Waypoints : SPAN_ICONS[kind];
  return (
    <>
      <Icon aria-hidden className="mx-0.5 size-4 shrink-0 text-muted" />
      <span className="truncate">
        {kind === "approval" && <span className="text-muted">Approval of </span>}
        <bdi>{name}</bdi>
      </span>
    </>
  );
}
