import { CircleHelp, TriangleAlert } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { NameWithAvatar } from "@/components/ui/name";
import { formatPreview } from "@/components/ui/text/body";
import { MessageBody } from "@/components/ui/text/message-body";
import { RelativeTime } from "@/components/ui/time";
import type { HistoryTranscriptEntry } from "@/lib/client/history/walk";

export function EntryCheckBadge({ entry: { check } }: { entry: HistoryTranscriptEntry }) {
  if (check === "matches") return null;
  return check === "differs" ? (
    <Badge tone="bad" icon={TriangleAlert}>
      Misquoted
    </Badge>
  ) : (
    <Badge tone="warn" icon={CircleHelp}>
      Unconfirmed
    </Badge>
  );
}

/** Shows one message from a manifest in full, with a warning if it is misquoted or unconfirmed. */
export function HistoryEntryView({ entry }: { entry: HistoryTranscriptEntry }) {
  const { from, ts, body, check, claim } = entry;
  return (
    <article aria-label={`From ${from}`} className="space-y-1">
      <header className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <span className="min-w-0 font-medium">
          <NameWithAvatar name={from} />
        </span>
        <RelativeTime seconds={ts} className="text-muted text-xs" />
        <EntryCheckBadge entry={entry} />
      </header>
      <div className="space-y-1 pl-7">
        {body === undefined ? (
          <p className="text-muted italic">The text was not included.</p>
        ) : (
          <MessageBody body={body} />
        )}
        {check !== "matches" && (
          <p className="wrap-anywhere text-muted text-xs">
            {check === "claimed"
              ? "This message is not in your inbox, so it cannot be checked against the original."
              : `${body === undefined ? "The real message says something else." : "This is the real message."} It was listed ${claim === undefined || claim === body ? "under another sender" : `as “${formatPreview(claim)}”`}.`}
          </p>
        )}
      </div>
    </article>
  );
}
