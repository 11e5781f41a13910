import clsx from "clsx";
import { Link2Off } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { formatPreview } from "@/components/ui/text/body";
import type { HistoryTranscriptEntry } from "@/lib/client/history/walk";

const MAX_PREVIEWS = 3;

type Props = { entries: HistoryTranscriptEntry[]; selected: HistoryTranscriptEntry | undefined };

/** A sender's inbox messages that no history link lists yet. They are shown above the chain. */
export function UnlinkedMessages({ entries, selected }: Props) {
  const shown = [
    ...new Set([...(selected ? [selected] : []), ...entries.slice(-MAX_PREVIEWS).reverse()]),
  ].slice(0, MAX_PREVIEWS);
  return (
    <div className="mx-auto w-full max-w-3xl px-4 pt-4 sm:px-6">
      {entries.length > 0 && (
        <section
          aria-label="Not linked yet"
          className={clsx(
            "mb-4 space-y-1 rounded-xl border bg-panel p-3.5",
            selected && "border-accent! ring-1 ring-accent",
          )}
        >
          <header className="flex flex-wrap items-center gap-x-2.5 gap-y-1.5 pb-1.5 text-muted text-xs">
            <Badge icon={Link2Off}>Not linked yet</Badge>A link is published with its sender’s next message,
            if they keep a chain.
          </header>
          {shown.map(({ rootHash, body = "" }) => (
            <p key={rootHash} className="truncate">
              {formatPreview(body)}
            </p>
          ))}
          {entries.length > MAX_PREVIEWS && (
            <p className="text-muted text-xs">and {entries.length - MAX_PREVIEWS} more in the transcript</p>
          )}
        </section>
      )}
    </div>
  );
}
