import clsx from "clsx";
import { ArrowUpRight, ShieldAlert, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { formatDuration } from "@/components/ui/duration";
import { NameWithAvatar } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { RelativeTime, useNow } from "@/components/ui/time";
import { getId, VirtualList } from "@/components/ui/virtual-list";
import type { ActivityRow } from "@/lib/client/activity/feed";
import { formatTokens, SOURCE_STYLES } from "../format";
import { StateBadge } from "../state-badge";
import { useFilterQueryString } from "../use-tasks";
import type { useSelectedTasks } from "./use-selected-tasks";

// On a phone a row is two lines, and has no columns.
const ROW_CLASS =
  "grid grid-cols-[1rem_minmax(0,1fr)_auto] items-center gap-x-3 border-b px-4 sm:px-6 lg:grid-cols-[1rem_minmax(0,1fr)_7.5rem_10rem_8rem_4rem_4.5rem] xl:grid-cols-[1rem_minmax(0,1fr)_7.5rem_11rem_9rem_4rem_4.5rem_4rem]";

type Selection = ReturnType<typeof useSelectedTasks> & { anyOpen: boolean };

type Props = {
  label: string;
  rows: ActivityRow[];
  /** Shown above the columns' headings, and below them. */
  header: ReactNode;
  status: ReactNode;
  /** With it, each open row has a checkbox. */
  selection?: Selection;
  onEnd(): void;
};

/** The rows of Activity, and of Tasks. */
export function ActivityTable({ label, rows, header, status, selection, onEnd }: Props) {
  const top = (
    <>
      <div className="space-y-3 px-4 pt-4 pb-3 sm:px-6">{header}</div>
      <div
        className={`${ROW_CLASS} sticky top-0 z-20 h-9 shrink-0 border-t bg-panel font-medium text-muted text-xs`}
      >
        {selection ? (
          <RowCheckbox
            label="Select all that can be cancelled"
            checked={selection.allSelected}
            disabled={!selection.anyOpen}
            onChange={selection.selectAll}
          />
        ) : (
          <span />
        )}
        <span>{selection ? "Task" : "Turn or task"}</span>
        <span>State</span>
        <span className="max-lg:hidden">Agent</span>
        <span className="max-lg:hidden">{selection ? "Caller or peer" : "From"}</span>
        <span className="max-lg:hidden">Began</span>
        <span className="text-right max-lg:hidden">Duration</span>
        <span className="text-right max-xl:hidden">Tokens</span>
      </div>
      {status}
    </>
  );
  return (
    <VirtualList label={label} items={rows} getKey={getId} rowHeight={44} header={top} onEnd={onEnd}>
      {(row) => <Row row={row} selection={selection} />}
    </VirtualList>
  );
}

type CheckboxProps = { label: string; checked: boolean; disabled: boolean; onChange(checked: boolean): void };

function RowCheckbox({ label, onChange, ...rest }: CheckboxProps) {
  return (
    <input
      type="checkbox"
      aria-label={label}
      className="relative z-10 size-4 disabled:invisible"
      onChange={(event) => onChange(event.target.checked)}
      {...rest}
    />
  );
}

export const rowPath = ({ id, source }: ActivityRow): string =>
  source === "task" ? paths.task(id) : paths.turn(id);

export function SourceIcon({ source }: Pick<ActivityRow, "source">) {
  const { label, icon: Icon } = SOURCE_STYLES[source];
  return <Icon role="img" aria-label={label} className="size-4 shrink-0 text-muted" />;
}

function Row({ row, selection }: { row: ActivityRow; selection: Selection | undefined }) {
  const { id, agent, peer, state, flagged, detached, startedAt, endedAt, tokens } = row;
  const title = row.title || "Empty message";
  const party = peer ? `to ${peer}` : row.from;
  const filters = useFilterQueryString();
  const now = useNow(endedAt === null);
  return (
    <div className={`${ROW_CLASS} relative min-h-11 gap-y-1 py-2 hover:bg-panel`}>
      {selection ? (
        <RowCheckbox
          label={`Select ${title.slice(0, 80)}`}
          checked={selection.has(id)}
          disabled={endedAt !== null}
          onChange={(checked) => selection.select(id, checked)}
        />
      ) : (
        <SourceIcon source={row.source} />
      )}
      <span className="flex min-w-0 items-center gap-2">
        <AppLink
          href={rowPath(row) + (selection || row.source !== "task" ? filters : "")}
          dir="auto"
          className="truncate rounded after:absolute after:inset-0"
        >
          {title}
        </AppLink>
        {flagged && (
          <Badge tone="warn" icon={ShieldAlert}>
            Flagged
          </Badge>
        )}
        {detached && (
          <span className="flex max-sm:hidden">
            <Badge icon={Unplug}>Detached</Badge>
          </span>
        )}
      </span>
      <span className="flex">
        <StateBadge state={state} />
      </span>
      <span className="col-span-2 col-start-2 flex min-w-0 items-center gap-3 text-[13px] text-muted lg:contents">
        <NameWithAvatar name={agent} />
        <span title={party} className="flex min-w-0 items-center gap-1">
          {peer && <ArrowUpRight aria-label="Outbound" className="size-3.5 shrink-0" />}
          <span className="truncate">{party}</span>
        </span>
        <RelativeTime
          seconds={startedAt / 1000}
          className="relative z-10 w-fit whitespace-nowrap max-lg:ml-auto"
        />
        <span
          className={clsx(
            "whitespace-nowrap text-right tabular-nums max-lg:hidden",
            state === "skipped" && "invisible",
          )}
        >
          {formatDuration((endedAt ?? now) - startedAt)}
        </span>
        <span className="text-right tabular-nums max-xl:hidden">{tokens && formatTokens(tokens)}</span>
      </span>
    </div>
  );
}
