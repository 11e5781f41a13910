import { CircleCheck, Unplug } from "lucide-react";
import { formatDuration } from "@/components/ui/duration";
import { formatExactTime, useNow } from "@/components/ui/time";
import type { StoredTaskEvent } from "@/lib/a2a/task/events";
import { buildTimeline, type TimelinePhase } from "./build-timeline";

const PHASE_STYLES: Partial<Record<TimelinePhase["state"], [label: string, colour: string]>> = {
  queued: ["Queued", "bg-line-strong"],
  working: ["Working", "bg-accent"],
  "input-required": ["Waiting for input", "bg-warn"],
  overtime: ["After the end", "bg-accent/40"],
};

const MARK_ICONS = { detached: [Unplug, "text-warn"], late: [CircleCheck, "text-good"] } as const;

export function TaskTimeline({ events, running }: { events: StoredTaskEvent[]; running: boolean }) {
  const { phases, entries } = buildTimeline(events, useNow(running));
  const start = phases[0]?.from ?? 0;
  const length = Math.max(1, (phases.at(-1)?.to ?? 0) - start);
  const totals = new Map<TimelinePhase["state"], number>();
  for (const { state, from, to } of phases) totals.set(state, (totals.get(state) ?? 0) + to - from);

  return (
    <section aria-label="Timeline" className="space-y-3 rounded-xl border p-4 pt-3">
      <div aria-hidden className="relative pt-6">
        <div className="flex h-2.5 gap-0.5 overflow-hidden rounded-full">
          {phases.map(({ state, from, to }) => (
            <span
              key={`${from} ${state}`}
              className={`min-w-1 basis-0 ${PHASE_STYLES[state]?.[1]}`}
              style={{ flexGrow: Math.max(1, to - from) }}
            />
          ))}
        </div>
        {entries.map(({ seq, at, text, mark }) => {
          if (!mark) return null;
          const [Icon, colour] = MARK_ICONS[mark];
          const left = `${Math.min(100, (100 * (at - start)) / length)}%`;
          return (
            <span
              key={seq}
              title={text}
              style={{ left }}
              className={`absolute top-0 -bottom-1 flex -translate-x-1/2 flex-col items-center gap-0.5 ${colour}`}
            >
              <Icon className="size-4" />
              <span className="w-0.5 flex-1 rounded-full bg-current" />
            </span>
          );
        })}
      </div>
      <p className="flex flex-wrap gap-x-4 gap-y-1 text-muted text-xs">
        {[...totals].map(([state, ms]) => (
          <span key={state} className="flex items-center gap-1.5">
            <span aria-hidden className={`size-2 rounded-xs ${PHASE_STYLES[state]?.[1]}`} />
            {PHASE_STYLES[state]?.[0]} <span className="text-ink tabular-nums">{formatDuration(ms)}</span>
          </span>
        ))}
      </p>
      <ol className="space-y-1 border-t pt-3 text-[13px]">
        {entries.map(({ seq, at, text }) => (
          <li key={seq} className="flex gap-3">
            <time title={formatExactTime(at / 1000)} className="w-20 shrink-0 text-muted tabular-nums">
              +{formatDuration(at - start)}
            </time>
            {text}
          </li>
        ))}
      </ol>
    </section>
  );
}
