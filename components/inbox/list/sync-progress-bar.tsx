import { useMailState } from "@/components/session/mail/mail-context";

/** Fewer checks than this finish before anyone could read the bar, so it stays hidden. */
const MIN_PENDING_CHECKS = 20;

export function SyncProgressBar() {
  const progress = useMailState((mail) => mail.progress);
  if (!progress) return null;
  const { blocks, searched, found, checked } = progress;
  const searching = blocks - searched > 1000;
  if (!searching && found - checked < MIN_PENDING_CHECKS) return null;
  const percent = Math.floor(100 * (searched / blocks) * (found > 0 ? checked / found : 1));
  const text = `${checked.toLocaleString("en")} of ${found.toLocaleString("en")}${searching ? " so far" : ""}`;
  return (
    <div className="shrink-0 space-y-1.5 border-t px-4 py-2.5 text-muted text-xs">
      <p className="flex justify-between gap-2">
        Reading older messages <span className="tabular-nums">{text}</span>
      </p>
      <div
        role="progressbar"
        aria-label="Reading older messages"
        aria-valuenow={percent}
        aria-valuetext={text}
        className="h-1 overflow-hidden rounded-full bg-wash"
      >
        <div className="h-full bg-accent transition-[width]" style={{ width: `${percent}%` }} />
      </div>
    </div>
  );
}
