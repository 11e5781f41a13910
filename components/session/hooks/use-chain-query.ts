import { type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import type { PinnedReader } from "@/lib/client/chain/pinned-reader";
import type { Network } from "@/lib/network/network";
import { useSession } from "../unlocked-session";

export type ChainQuery<T> = {
  key: unknown[];
  read(reader: PinnedReader): Promise<T>;
  /** If true, the query is polled, because a missing blob can appear in storage without a new block. */
  isIncomplete?(data: T): boolean;
};

const RETRY_MS = 3000;

const toQueryOptions = <T>(network: Network, { key, read, isIncomplete }: ChainQuery<T>) => ({
  queryKey: ["chain", ...key],
  queryFn: async () => read(await getPinnedReader(network)),
  // `MailProvider` invalidates these queries at each new block.
  staleTime: 10_000,
  refetchInterval: ({ state: { data } }: { state: { data: T | undefined } }) =>
    data !== undefined && isIncomplete?.(data) ? RETRY_MS : false,
});

/** Reads from the chain, and reads again at each new block. */
export function useChainQuery<T>(read: ChainQuery<T>): UseQueryResult<T> {
  return useQuery(toQueryOptions(useSession().network, read));
}

export function useChainQueries<T>(reads: ChainQuery<T>[]): UseQueryResult<T>[] {
  const { network } = useSession();
  return useQueries({ queries: reads.map((read) => toQueryOptions(network, read)) }) as UseQueryResult<T>[];
}
