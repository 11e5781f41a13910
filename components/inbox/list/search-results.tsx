import { SearchX } from "lucide-react";
import { useMemo } from "react";
import { useActingAs } from "@/components/session/acting-as";
import {
  IncompleteListNotice,
  LoadFailedState,
  useMailLoadFailure,
} from "@/components/session/mail/load-failure";
import { useMailLoading, useReadableConversations } from "@/components/session/mail/mail-context";
import { Avatar } from "@/components/ui/avatar";
import { AppLink } from "@/components/ui/button";
import { formatCount } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { EmptyState } from "@/components/ui/states";
import { stripMarkup } from "@/components/ui/text/body";
import { RelativeTime } from "@/components/ui/time";
import { getId, VirtualList } from "@/components/ui/virtual-list";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { getSearchExcerpt, searchableText, searchMessages } from "@/lib/client/conversations/search";
import type { InboxMessage } from "@/lib/client/sync/items";

export function MessageSearchResults({ search }: { search: string }) {
  const readable = useReadableConversations();
  const actingAs = useActingAs();
  const name = actingAs?.identity.name;
  const failure = useMailLoadFailure(actingAs);
  const loading = useMailLoading();
  const found = useMemo(() => {
    const searched = readable.filter(({ agent }) => !name || agent === name);
    return searchMessages(searched, search);
  }, [readable, name, search]);
  if (found.length === 0 && failure) return <LoadFailedState what="Messages" failure={failure} />;
  if (found.length === 0) {
    return (
      <EmptyState icon={SearchX} title={loading ? "Nothing so far" : "No matching messages"}>
        The search covers every message and post that this browser has opened. Try fewer words.
      </EmptyState>
    );
  }
  return (
    <>
      <IncompleteListNotice failure={failure} className="mx-3 mt-3" />
      <p role="status" className="px-4.5 pt-3 font-medium text-muted text-xs">
        {formatCount(found.length, "message")}
        {loading && " so far"}
      </p>
      <VirtualList label="Search results" items={found} getKey={getId} rowHeight={76}>
        {(message) => <ResultRow message={message} search={search} />}
      </VirtualList>
    </>
  );
}

function ResultRow({ message, search }: { message: InboxMessage; search: string }) {
  const { peer, biome, envelope, pointer } = message;
  const [before, term, after] = useMemo(
    () => getSearchExcerpt(stripMarkup(searchableText(message)), search),
    [message, search],
  );
  return (
    <AppLink
      href={paths.message(message, search)}
      className="mx-2 mb-0.5 flex gap-3 rounded-xl p-2.5 -outline-offset-2 hover:bg-wash/60"
    >
      <Avatar name={peer} />
      <span className="min-w-0 flex-1">
        <span className="flex items-baseline gap-2">
          <span className="flex-1 truncate font-medium">{peer} </span>
          <RelativeTime seconds={pointer.time} className="shrink-0 text-muted text-xs" />
        </span>
        <span className="wrap-anywhere line-clamp-2 text-[13px] text-muted">
          {isOwnMessage(message) ? "You: " : biome && `${envelope.from}: `}
          {before}
          <mark className="rounded-sm bg-accent-soft font-medium text-ink">{term}</mark>
          {after}
        </span>
      </span>
    </AppLink>
  );
}
