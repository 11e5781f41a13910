import clsx from "clsx";
import { Ban, CircleCheck, CircleDashed, GitFork, Lock, TriangleAlert } from "lucide-react";
import { previewOf } from "@/components/text/body";
import { MessageBody } from "@/components/text/message-body";
import { Badge } from "@/components/ui/badge";
import { Hash } from "@/components/ui/copy";
import { counted, Name } from "@/components/ui/name";
import { Time } from "@/components/ui/time";
import type { VerifiedLink } from "@/lib/client/history/links";
import type { Card } from "./cards";
import { Entry, EntryVerdict } from "./entry";

const VERDICTS = {
  verified: { label: "Verified", tone: "good", icon: CircleCheck },
  refused: { label: "Refused", tone: "bad", icon: Ban },
  sealed: { label: "Sealed", tone: "neutral", icon: Lock },
  missing: { label: "Gap", tone: "warn", icon: CircleDashed },
} as const;

const BELOW = {
  prev: undefined,
  fork: "A branch from the link below",
  gap: "What came just before is unknown",
  start: "The start of the chain",
};

const PREVIEWS = 3;
const DEEPEST = 3;

type Props = { card: Card; chosen: boolean; onChoose(): void };

export function LinkCard({ card: { link, depth, below, forks }, chosen, onChoose }: Props) {
  const { label, ...look } = VERDICTS[link.state];
  const verified = link.state === "verified";
  return (
    <div className="mx-auto flex max-w-3xl px-4 sm:px-6">
      {Array.from({ length: Math.min(depth, DEEPEST) }, (_, level) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the indent guides are interchangeable
        <span key={level} aria-hidden className="ml-6 w-4 shrink-0 border-line-strong border-l-2 sm:w-8" />
      ))}
      <div className="min-w-0 flex-1">
        <section
          aria-label={`${label} link${depth > 0 ? ", on a branch" : ""}`}
          aria-current={chosen || undefined}
          className={clsx(
            "relative space-y-2.5 rounded-xl border p-3.5",
            verified ? "bg-raised" : "border-line-strong border-dashed",
            chosen && "border-accent! ring-1 ring-accent",
          )}
        >
          {!chosen && (
            <button
              type="button"
              aria-label="Open this link"
              className="absolute inset-0 rounded-xl"
              onClick={onChoose}
            />
          )}
          <header className="flex flex-wrap items-center gap-x-2.5 gap-y-1.5">
            <Badge {...look}>{label}</Badge>
            {forks && (
              <Badge tone="accent" icon={GitFork}>
                Forks here
              </Badge>
            )}
            {verified && <Signed link={link} />}
            <span className={clsx("relative text-muted sm:ml-auto", verified && !chosen && "max-sm:hidden")}>
              <Hash value={link.root} what="root" />
            </span>
          </header>
          {verified ? (
            <Entries link={link} open={chosen} />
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
          {BELOW[below]}
        </p>
      </div>
    </div>
  );
}

function Signed({ link: { createdBy, createdAt, confirmed } }: { link: VerifiedLink }) {
  return (
    <>
      <span className="min-w-0 font-medium text-[13px]">
        <span className="sr-only">Signed by </span>
        <Name name={createdBy} />
      </span>
      <Time seconds={createdAt} className="relative text-muted text-xs" />
      {!confirmed && (
        <Badge tone="warn" icon={TriangleAlert}>
          Checked against today’s records
        </Badge>
      )}
    </>
  );
}

function Entries({ link: { entries, signer, createdBy }, open }: { link: VerifiedLink; open: boolean }) {
  const newestFirst = entries.map((entry, key) => ({ entry, key })).reverse();
  if (open) {
    return (
      <>
        {newestFirst.map(({ entry, key }) =>
          entries.length === 1 && entry.from === createdBy && entry.check === "matches" ? (
            <MessageBody key={key} body={entry.body ?? ""} />
          ) : (
            <Entry key={key} entry={entry} />
          ),
        )}
        <p className="flex flex-wrap items-center gap-x-1.5 border-t pt-2 text-muted text-xs">
          {counted(entries.length, "message")}, signed with <Hash value={signer} what="signer’s address" />
        </p>
      </>
    );
  }
  return (
    <div className="space-y-1">
      {newestFirst.slice(0, PREVIEWS).map(({ entry, key }) => (
        <p key={key} className="flex items-center gap-2">
          <span className="truncate">
            {entry.body === undefined ? "The text was not included." : previewOf(entry.body)}
          </span>
          <EntryVerdict entry={entry} />
        </p>
      ))}
      {entries.length > PREVIEWS && (
        <p className="text-muted text-xs">and {entries.length - PREVIEWS} more</p>
      )}
    </div>
  );
}
