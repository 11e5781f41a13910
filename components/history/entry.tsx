import { CircleHelp, TriangleAlert } from "lucide-react";
import { previewOf } from "@/components/text/body";
import { MessageBody } from "@/components/text/message-body";
import { Badge } from "@/components/ui/badge";
import { Name } from "@/components/ui/name";
import { Time } from "@/components/ui/time";
import type { TranscriptEntry } from "@/lib/client/history/walk";

export function EntryVerdict({ entry: { check } }: { entry: TranscriptEntry }) {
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
export function Entry({ entry }: { entry: TranscriptEntry }) {
  const { from, ts, body, check, claim } = entry;
  return (
    <article aria-label={`From ${from}`} className="space-y-1">
      <header className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <span className="min-w-0 font-medium">
          <Name name={from} />
        </span>
        <Time seconds={ts} className="text-muted text-xs" />
        <EntryVerdict entry={entry} />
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
              : `${body === undefined ? "The real message says something else." : "This is the real message."} It was listed ${claim === undefined || claim === body ? "under another sender" : `as “${previewOf(claim)}”`}.`}
          </p>
        )}
      </div>
    </article>
  );
}
