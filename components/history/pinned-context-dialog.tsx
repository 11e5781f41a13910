import { RetryButton } from "@/components/ui/action-button";
import { Dialog } from "@/components/ui/dialog";
import { formatCount } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Loading } from "@/components/ui/states";
import type { Agent } from "@/lib/client/agent";
import type { Root } from "@/lib/protocol/root";
import { HistoryEntryView } from "./history-entry";
import { useHistoryWalk } from "./use-history-walk";

export function PinnedContextDialog({ agent, root, onClose }: { agent: Agent; root: Root; onClose(): void }) {
  const { data, error, refetch } = useHistoryWalk(agent, root);
  const link = data?.segments.flatMap(({ links }) => links).find((each) => each.root === root);
  const retryButton = <RetryButton onRetry={refetch} />;
  const verified = link?.state === "verified" ? link : undefined;
  const description =
    verified &&
    `${formatCount(verified.entries.length, "message")}, pinned and signed by ${verified.createdBy}.`;

  return (
    <Dialog placement="wide" title="Pinned context" description={description} onClose={onClose}>
      <ErrorNotice error={error} action={retryButton} />
      {!data && !error && (
        <Loading what="the context" className="space-y-3" skeleton={["h-4 w-40", "h-12 w-full"]} />
      )}
      {data && !link && <Notice tone="bad">This message’s context is not a valid manifest.</Notice>}
      {link && link.state !== "verified" && (
        <Notice
          tone={link.state === "refused" ? "bad" : "warn"}
          action={link.state === "missing" && retryButton}
        >
          It cannot be opened. {link.detail}
        </Notice>
      )}
      {verified?.entries.map((entry, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a manifest is immutable and may repeat a message
        <HistoryEntryView key={index} entry={entry} />
      ))}
    </Dialog>
  );
}
