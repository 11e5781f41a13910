import { CircleCheck, Unplug } from "lucide-react";
import { formatDuration } from "@/components/ui/duration";
import { exactTime, useNow } from "@/components/ui/time";
import type { TaskEvent } from "@/lib/a2a/model/events";
import { courseOf, type Phase } from "./course";

const PHASES: Partial<Record<Phase["state"], [label: string, colour: string]>> = {
  queued: ["Queued", "bg-line-strong"],
  working: ["Working", "bg-accent"],
  "input-required": ["Waiting for input", "bg-warn"],
  overtime: ["After the end", "bg-accent/40"],
};

const MARKS = { detached: [Unplug, "text-warn"], late: [CircleCheck, "text-good"] } as const;

export function Timeline({ events, running }: { events: TaskEvent[]; running: boolean }) {
  const { phases, moments } = courseOf(events, useNow(running));
  const start = phases[0]?.from ?? 0;
  const length = Math.max(1, (phases.at(-1)?.to ?? 0) - start);
  const totals = new Map<Phase["state"], number>();
  for (const { state, from, to } of phases) totals.set(state, (totals.get(state) ?? 0) + to - from);

  return (
    <section aria-label="Timeline" className="space-y-3 rounded-xl border p-4 pt-3">
      <div aria-hidden className="relative pt-6">
        <div className="flex h-2.5 gap-0.5 overflow-hidden rounded-full">
          {phases.map(({ state, from, to }) => (
            <span
              key={`${from} ${state}`}
              className={`min-w-1 basis-0 ${PHASES[state]?.[1]}`}
              style={{ flexGrow: Math.max(1, to - from) }}
            />
          ))}
        </div>
        {moments.map(({ seq, at, text, mark }) => {
          if (!mark) return null;
          const [Icon, colour] = MARKS[mark];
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
            <span aria-hidden className={`size-2 rounded-xs ${PHASES[state]?.[1]}`} />
            {PHASES[state]?.[0]} <span className="text-ink tabular-nums">{formatDuration(ms)}</span>
          </span>
        ))}
      </p>
      <ol className="space-y-1 border-t pt-3 text-[13px]">
        {moments.map(({ seq, at, text }) => (
          <li key={seq} className="flex gap-3">
            <time title={exactTime(at / 1000)} className="w-20 shrink-0 text-muted tabular-nums">
              +{formatDuration(at - start)}
            </time>
            {text}
          </li>
        ))}
      </ol>
    </section>
  );
}
