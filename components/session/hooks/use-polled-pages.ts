import {
  type InfiniteData,
  keepPreviousData,
  type UseInfiniteQueryResult,
  useInfiniteQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { ResultPage } from "@/lib/api/monitor";

export const LIVE_POLL_MS = 1000;
export const BACKGROUND_POLL_MS = 3000;

const rowsOf = <T>({ pages }: { pages: ResultPage<T>[] }): T[] => pages.flatMap(({ rows }) => rows);

/** Polls a paginated console list, newest first. `loadNextPage` fetches older rows. */
export function usePolledPages<T>(
  key: unknown[],
  fetchPage: (before: string) => Promise<ResultPage<T>>,
  everyMs = LIVE_POLL_MS,
): UseInfiniteQueryResult<T[]> & { getNext(): string | undefined } {
  const queries = useQueryClient();
  const queryKey = ["console", ...key];
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => fetchPage(pageParam),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    select: rowsOf<T>,
    placeholderData: keepPreviousData,
    // A refetch reads every loaded page, so scale the interval to keep the rate of requests the same.
    refetchInterval: ({ state }) => everyMs * (state.data?.pages.length ?? 1),
    gcTime: 0,
  });
  return {
    ...query,
    getNext: () => queries.getQueryData<InfiniteData<ResultPage<T>>>(queryKey)?.pages.at(-1)?.next,
  };
}

export function loadNextPage(list: UseInfiniteQueryResult): void {
  if (list.hasNextPage && !list.isFetchingNextPage && !list.isError) void list.fetchNextPage();
}
