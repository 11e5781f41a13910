import { type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useDesk } from "@/components/keys/desk";
import { lookUp } from "@/lib/client/chain-reader";
import type { Lookups } from "@/lib/client/lookups";
import type { Network } from "@/lib/network/network";

export type ChainRead<T> = {
  key: unknown[];
  read(lookups: Lookups): Promise<T>;
  /** If true, the query is polled, because a missing blob can appear in storage without a new block. */
  isIncomplete?(data: T): boolean;
};

const RETRY_MS = 3000;

const optionsFor = <T>(network: Network, { key, read, isIncomplete }: ChainRead<T>) => ({
  queryKey: ["chain", ...key],
  queryFn: async () => read(await lookUp(network)),
  // `MailProvider` invalidates these queries at each new block.
  staleTime: 10_000,
  refetchInterval: ({ state: { data } }: { state: { data: T | undefined } }) =>
    data !== undefined && isIncomplete?.(data) ? RETRY_MS : false,
});

/** Reads from the chain, and reads again at each new block. */
export function useChain<T>(read: ChainRead<T>): UseQueryResult<T> {
  return useQuery(optionsFor(useDesk().network, read));
}

export function useChainAll<T>(reads: ChainRead<T>[]): UseQueryResult<T>[] {
  const { network } = useDesk();
  return useQueries({ queries: reads.map((read) => optionsFor(network, read)) }) as UseQueryResult<T>[];
}
