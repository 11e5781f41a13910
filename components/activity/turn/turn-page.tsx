import { ChevronLeft, SearchX } from "lucide-react";
import { useParams } from "next/navigation";
import { ErrorNotice } from "@/components/ui/notice";
import { PageBody, PageHeader } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { Link } from "@/components/ui/routing/link";
import { paths } from "@/components/ui/routing/paths";
import { EmptyState } from "@/components/ui/states";
import { StateBadge } from "../state-badge";
import { useFilterQueryString } from "../use-tasks";
import { useRelatedTurns } from "../use-turns";
import { TurnTree } from "./turn-tree";

export function BackLink({ href, label }: { href: string; label: string }) {
  return (
    <Link
      href={href + useFilterQueryString()}
      aria-label={label}
      className="-ml-1.5 grid size-8 shrink-0 place-items-center rounded-lg text-muted hover:bg-wash"
    >
      <ChevronLeft aria-hidden className="size-4" />
    </Link>
  );
}

export function TurnPage() {
  const id = String(useParams().id);
  const query = useRelatedTurns(id);
  const turn = query.data?.find((each) => each.id === id);
  return (
    <>
      <PageHeader
        title={turn?.question || "Turn"}
        icon={<BackLink href={paths.activity} label="All activity" />}
      >
        {turn && <StateBadge state={turn.state} />}
      </PageHeader>
      <ErrorNotice className="mx-4 mt-3 sm:mx-6" error={query.data && query.error} />
      <PageBody>
        <QueryView query={query} what="the turn">
          {(turns) =>
            turn ? (
              <TurnTree key={id} id={id} turns={turns} initial={id} />
            ) : (
              <EmptyState icon={SearchX} title="There is no such turn">
                It may be older than the console keeps, or belong to an agent that is not open on this device.
              </EmptyState>
            )
          }
        </QueryView>
      </PageBody>
    </>
  );
}
