import { Button } from "./button";

type Props = { label: string; value: number; max: number; onCancel(): void };

export function ProgressBar({ label, value, max, onCancel }: Props) {
  const percent = max > 0 ? Math.min(100, Math.floor((100 * value) / max)) : 0;
  return (
    <div className="flex items-center gap-2.5 text-muted text-xs">
      <span className="shrink-0 tabular-nums">
        {label} {percent}%
      </span>
      <div
        role="progressbar"
        aria-label={label}
        aria-valuenow={percent}
        className="h-1 min-w-16 flex-1 overflow-hidden rounded-full bg-line"
      >
        <div className="h-full bg-accent motion-safe:transition-[width]" style={{ width: `${percent}%` }} />
      </div>
      <Button size="small" onClick={onCancel}>
        Cancel
      </Button>
    </div>
  );
}
