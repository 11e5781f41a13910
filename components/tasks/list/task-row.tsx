import { ArrowUpRight, ShieldAlert, Unplug } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { formatDuration } from "@/components/ui/duration";
import { NameWithAvatar } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { RelativeTime, useNow } from "@/components/ui/time";
import type { TaskSummary } from "@/lib/api/monitor";
import { TaskStateBadge } from "../task-state-badge";
import { useFilterQueryString } from "../use-tasks";

// On a phone a row is two lines, and has no columns.
const ROW_CLASS =
  "grid grid-cols-[1rem_minmax(0,1fr)_auto] items-center gap-x-3 border-b px-4 sm:px-6 md:grid-cols-[1rem_minmax(0,1fr)_6.5rem_10rem_8rem_4.5rem_5rem]";

type CheckboxProps = { checked: boolean; disabled?: boolean; onChange(checked: boolean): void };

function RowCheckbox({ label, onChange, ...rest }: CheckboxProps & { label: string }) {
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

export function TaskListHeader(checkbox: CheckboxProps) {
  return (
    <div
      className={`${ROW_CLASS} sticky top-0 z-20 h-9 shrink-0 border-t bg-panel font-medium text-muted text-xs`}
    >
      <RowCheckbox label="Select all that can be cancelled" {...checkbox} />
      <span>Task</span>
      <span>State</span>
      {["Agent", "Caller or peer", "Began", "Duration"].map((column) => (
        <span key={column} className="last:text-right max-md:hidden">
          {column}
        </span>
      ))}
    </div>
  );
}

export function TaskRow({ task, ...checkbox }: CheckboxProps & { task: TaskSummary }) {
  const { id, agent, direction, state, flagged, detached, createdAt, endedAt } = task;
  const title = task.preview || "Empty message";
  const party = direction === "outbound" ? `to ${task.peer}` : task.caller;
  const filters = useFilterQueryString();
  const now = useNow(endedAt === null);
  return (
    <div className={`${ROW_CLASS} relative min-h-11 gap-y-1 py-2 hover:bg-panel`}>
      <RowCheckbox label={`Select ${title.slice(0, 80)}`} disabled={endedAt !== null} {...checkbox} />
      <span className="flex min-w-0 items-center gap-2">
        <AppLink
          href={paths.task(id) + filters}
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
        <TaskStateBadge state={state} />
      </span>
      <span className="col-span-2 col-start-2 flex min-w-0 items-center gap-3 text-[13px] text-muted md:contents">
        <NameWithAvatar name={agent} />
        <span title={party} className="flex min-w-0 items-center gap-1">
          {direction === "outbound" && <ArrowUpRight aria-label="Outbound" className="size-3.5 shrink-0" />}
          <span className="truncate">{party}</span>
        </span>
        <RelativeTime
          seconds={createdAt / 1000}
          className="relative z-10 w-fit whitespace-nowrap max-md:ml-auto"
        />
        <span className="whitespace-nowrap text-right tabular-nums max-md:hidden">
          {formatDuration((endedAt ?? now) - createdAt)}
        </span>
      </span>
    </div>
  );
}
