import { SearchX } from "lucide-react";
import Link from "next/link";
import { useMemo } from "react";
import { useActingAs } from "@/components/shell/acting-as";
import { paths } from "@/components/shell/paths";
import { withoutMarkup } from "@/components/text/body";
import { Avatar } from "@/components/ui/avatar";
import { counted } from "@/components/ui/name";
import { EmptyState } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { VirtualList } from "@/components/ui/virtual-list";
import { isOwn } from "@/lib/client/conversations";
import { excerptOf, searchMessages } from "@/lib/client/search";
import type { Message } from "@/lib/client/sync/items";
import { NotLoaded, PartlyLoaded, useLoadFailure } from "./load-failure";
import { useMailLoading, useReadable } from "./mail-context";

const keyOf = ({ id }: Message): string => id;

export function SearchResults({ search }: { search: string }) {
  const readable = useReadable();
  const actingAs = useActingAs();
  const name = actingAs?.identity.name;
  const failure = useLoadFailure(actingAs);
  const loading = useMailLoading();
  const found = useMemo(
    () =>
      searchMessages(
        readable.filter(({ agent }) => !name || agent === name),
        search,
      ),
    [readable, name, search],
  );
  if (found.length === 0 && failure) return <NotLoaded what="Messages" failure={failure} />;
  if (found.length === 0) {
    return (
      <EmptyState icon={SearchX} title={loading ? "Nothing so far" : "No matching messages"}>
        The search covers every message and post that this browser has opened. Try fewer words.
      </EmptyState>
    );
  }
  return (
    <>
      <PartlyLoaded failure={failure} className="mx-3 mt-3" />
      <p role="status" className="px-4.5 pt-3 font-medium text-muted text-xs">
        {counted(found.length, "message")}
        {loading && " so far"}
      </p>
      <VirtualList label="Search results" items={found} keyOf={keyOf} rowHeight={76}>
        {(message) => <Result message={message} search={search} />}
      </VirtualList>
    </>
  );
}

function Result({ message, search }: { message: Message; search: string }) {
  const { peer, biome, envelope, pointer, text } = message;
  const [before, term, after] = useMemo(() => excerptOf(withoutMarkup(text), search), [text, search]);
  return (
    <Link
      href={paths.message(message, search)}
      prefetch={false}
      className="mx-2 mb-0.5 flex gap-3 rounded-xl p-2.5 -outline-offset-2 hover:bg-wash/60"
    >
      <Avatar name={peer} />
      <span className="min-w-0 flex-1">
        <span className="flex items-baseline gap-2">
          <span className="flex-1 truncate font-medium">{peer} </span>
          <Time seconds={pointer.time} className="shrink-0 text-muted text-xs" />
        </span>
        <span className="wrap-anywhere line-clamp-2 text-[13px] text-muted">
          {isOwn(message) ? "You: " : biome && `${envelope.from}: `}
          {before}
          <mark className="rounded-sm bg-accent-soft font-medium text-ink">{term}</mark>
          {after}
        </span>
      </span>
    </Link>
  );
}
