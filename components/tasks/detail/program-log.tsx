import { Section } from "@/components/ui/page-layout";
import type { StoredTaskEvent } from "@/lib/a2a/task/events";

export function ProgramLog({ events }: { events: StoredTaskEvent[] }) {
  const text = events.flatMap((event) => (event.type === "log" && event.text) || []).join("\n");
  if (!text) return null;
  return (
    <Section title="Log" description="The program’s standard error. The caller does not get it.">
      {/* `flex-col-reverse` keeps the log scrolled to the bottom as lines are added. */}
      <div
        role="log"
        aria-label="Program log"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be focusable
        tabIndex={0}
        className="flex max-h-80 flex-col-reverse overflow-auto rounded-xl border bg-panel"
      >
        <pre className="wrap-anywhere whitespace-pre-wrap p-3.5 font-mono text-xs leading-relaxed">
          {text}
        </pre>
      </div>
    </Section>
  );
}
