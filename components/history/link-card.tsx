import clsx from "clsx";
import { Ban, CircleCheck, CircleDashed, GitFork, Link2Off, Lock } from "lucide-react";
import { Badge, StatusBadge } from "@/components/ui/badge";
import { CopyableHash } from "@/components/ui/copy";
import { formatCount, NameWithAvatar } from "@/components/ui/name";
import { formatPreview } from "@/components/ui/text/body";
import { MessageBody } from "@/components/ui/text/message-body";
import { RelativeTime } from "@/components/ui/time";
import type { VerifiedHistoryLink } from "@/lib/client/history/links";
import type { HistoryTranscriptEntry } from "@/lib/client/history/walk";
import type { LinkCardData } from "./cards";
import { EntryCheckBadge, HistoryEntryView } from "./history-entry";

const STATE_BADGES = {
  verified: { label: "Verified", tone: "good", icon: CircleCheck },
  refused: { label: "Refused", tone: "bad", icon: Ban },
  sealed: { label: "Sealed", tone: "neutral", icon: Lock },
  missing: { label: "Gap", tone: "warn", icon: CircleDashed },
} as const;

const CONNECTOR_LABELS = {
  prev: undefined,
  fork: "A branch from the link below",
  gap: "What came just before is unknown",
  start: "The start of the chain",
};

const MAX_PREVIEWS = 3;
const MAX_INDENT = 3;

type Props = { card: LinkCardData; selected: boolean; onSelect(): void };

export function LinkCard({ card: { link, depth, below, forks }, selected, onSelect }: Props) {
  const { label, ...badge } = STATE_BADGES[link.state];
  const verified = link.state === "verified";
  return (
    <div className="mx-auto flex max-w-3xl px-4 sm:px-6">
      {Array.from({ length: Math.min(depth, MAX_INDENT) }, (_, level) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the indent guides are interchangeable
        <span key={level} aria-hidden className="ml-6 w-4 shrink-0 border-line-strong border-l-2 sm:w-8" />
      ))}
      <div className="min-w-0 flex-1">
        <section
          aria-label={`${label} link${depth > 0 ? ", on a branch" : ""}`}
          aria-current={selected || undefined}
          className={clsx(
            "relative space-y-2.5 rounded-xl border p-3.5",
            verified ? "bg-raised" : "border-line-strong border-dashed",
            selected && "border-accent! ring-1 ring-accent",
          )}
        >
          {!selected && (
            <button
              type="button"
              aria-label="Open this link"
              className="absolute inset-0 rounded-xl"
              onClick={onSelect}
            />
          )}
          <header className="flex flex-wrap items-center gap-x-2.5 gap-y-1.5">
            <Badge {...badge}>{label}</Badge>
            {forks && (
              <Badge tone="accent" icon={GitFork}>
                Forks here
              </Badge>
            )}
            {verified && <SignedBy link={link} />}
            <span
              className={clsx("relative text-muted sm:ml-auto", verified && !selected && "max-sm:hidden")}
            >
              <CopyableHash value={link.root} what="root" />
            </span>
          </header>
          {verified ? (
            <LinkEntries link={link} open={selected} />
          ) : (
            <p className="wrap-anywhere text-muted">{link.detail}</p>
          )}
        </section>
        <p
          className={clsx(
            "ml-6 flex items-center border-l-2 pl-3 text-muted text-xs",
            below === "prev" ? "h-4" : "min-h-10",
            below === "start" ? "border-transparent" : "border-line-strong",
            below !== "prev" && "border-dashed",
          )}
        >
          {CONNECTOR_LABELS[below]}
        </p>
      </div>
    </div>
  );
}

function SignedBy({ link: { createdBy, createdAt, confirmed } }: { link: VerifiedHistoryLink }) {
  return (
    <>
      <span className="min-w-0 font-medium text-[13px]">
        <span className="sr-only">Signed by </span>
        <NameWithAvatar name={createdBy} />
      </span>
      <RelativeTime seconds={createdAt} className="relative text-muted text-xs" />
      {!confirmed && <StatusBadge tone="warn">Checked against today’s records</StatusBadge>}
    </>
  );
}

type LinkEntriesProps = { link: VerifiedHistoryLink; open: boolean };

function LinkEntries({ link: { entries, signer, createdBy }, open }: LinkEntriesProps) {
  const newestFirst = entries.map((entry, key) => ({ entry, key })).reverse();
  if (open) {
    return (
      <>
        {newestFirst.map(({ entry, key }) =>
          entries.length === 1 && entry.from === createdBy && entry.check === "matches" ? (
            <MessageBody key={key} body={entry.body ?? ""} />
          ) : (
            <HistoryEntryView key={key} entry={entry} />
          ),
        )}
        <p className="flex flex-wrap items-center gap-x-1.5 border-t pt-2 text-muted text-xs">
          {formatCount(entries.length, "message")}, signed with{" "}
          <CopyableHash value={signer} what="signer’s address" />
        </p>
      </>
    );
  }
  return (
    <div className="space-y-1">
      {newestFirst.slice(0, MAX_PREVIEWS).map(({ entry, key }) => (
        <p key={key} className="flex items-center gap-2">
          <span className="truncate">
            {entry.body === undefined ? "The text was not included." : formatPreview(entry.body)}
          </span>
          <EntryCheckBadge entry={entry} />
        </p>
      ))}
      {entries.length > MAX_PREVIEWS && (
        <p className="text-muted text-xs">and {entries.length - MAX_PREVIEWS} more</p>
      )}
    </div>
  );
}

type UnlinkedProps = { entries: HistoryTranscriptEntry[]; selected: HistoryTranscriptEntry | undefined };

/** A sender's inbox messages that no history link lists yet. They are shown above the chain. */
export function UnlinkedMessages({ entries, selected }: UnlinkedProps) {
  const newest = entries.slice(-MAX_PREVIEWS).reverse();
  const shown = [...new Set(selected ? [selected, ...newest] : newest)].slice(0, MAX_PREVIEWS);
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
