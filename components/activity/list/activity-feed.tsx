import { Activity, ArrowDown, ArrowUp } from "lucide-react";
import { useState } from "react";
import { useAgentFilter } from "@/components/session/acting-as";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { loadNextPage } from "@/components/session/hooks/use-polled-pages";
import { Button, ButtonLink } from "@/components/ui/button";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { ErrorNotice } from "@/components/ui/notice";
import { PageHeader } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { SearchBox, usePrivateSearch } from "@/components/ui/search-box";
import { EmptyState, Loading } from "@/components/ui/states";
import { TURN_STATES, type TurnSource } from "@/lib/client/activity/turn";
import { useFeedPages } from "../use-tasks";
import { ActivityTable } from "./activity-table";
import { AgentAndSourceFilters, StateFilter } from "./filters";

/** Past this many rows, older ones replace those shown, so that the page's memory stays level. */
const MAX_ROWS = 1000;

export function ActivityFeed({ source }: { source: TurnSource | undefined }) {
  const { names } = useConsoleApi();
  const [agent] = useAgentFilter();
  const [stateParam] = useSearchParam("state");
  const { box, search } = usePrivateSearch();
  const state = TURN_STATES.find((each) => each === stateParam);
  const filter = { agents: names.filter((name) => !agent || name === agent), source, state, search };
  const key = JSON.stringify(filter);
  const [older, setOlder] = useState<{ key: string; from?: string }>();
  const from = older?.key === key ? older.from : undefined;
  const pages = useFeedPages(filter, from);
  const rows = pages.data ?? [];
  const isFull = rows.length >= MAX_ROWS;
  const isFiltered = Boolean(state || search);
  const showOlder = () =>
    isFull || rows.length === 0 ? setOlder({ key, from: pages.getNext() }) : loadNextPage(pages);

  const header = (
    <>
      <div className="flex flex-wrap gap-2">
        <SearchBox label="Search the activity" className="sm:w-64" {...box} />
        <AgentAndSourceFilters source={source} />
      </div>
      <StateFilter states={TURN_STATES} state={state} />
      <ErrorNotice error={pages.error} />
    </>
  );
  const status = (
    <>
      {pages.isPending && <Loading what="the activity" className="p-4 sm:px-6" skeleton="h-40" />}
      {pages.data?.length === 0 &&
        (isFiltered || source || agent || from ? (
          <p className="p-10 text-center text-muted">
            {pages.hasNextPage
              ? "Nothing in the records read so far matches."
              : "Nothing matches these filters."}
            {search && " A search covers the start of each question and answer."}
          </p>
        ) : (
          <NoActivity />
        ))}
    </>
  );
  return (
    <>
      <PageHeader title="Activity">
        {from && (
          <Button icon={ArrowUp} onClick={() => setOlder(undefined)}>
            Newest
          </Button>
        )}
      </PageHeader>
      <ActivityTable
        key={from}
        label="Activity"
        {...{ rows, header, status }}
        onEnd={() => isFull || isFiltered || loadNextPage(pages)}
      />
      {pages.hasNextPage && (isFull || isFiltered || rows.length === 0) && (
        <div className="flex shrink-0 justify-center border-t p-2">
          <Button
            size="small"
            icon={ArrowDown}
            disabled={pages.isFetchingNextPage || pages.isPlaceholderData}
            onClick={showOlder}
          >
            {isFiltered ? "Search older records" : "Show older"}
          </Button>
        </div>
      )}
    </>
  );
}

function NoActivity() {
  const action = (
    <ButtonLink href={paths.agents} variant="primary">
      Run an agent
    </ButtonLink>
  );
  return (
    <EmptyState icon={Activity} title="Nothing has happened yet" action={action}>
      Each turn of your agents shows here as it happens. Only you can read these records.
    </EmptyState>
  );
}
