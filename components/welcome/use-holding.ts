import { queryOptions, useQuery, useQueryClient } from "@tanstack/react-query";
import { useDesk } from "@/components/keys/desk";
import { useDebounced } from "@/components/ui/use-debounced";
import { findHoldings, type Holding, readHolding } from "@/lib/client/keys/holdings";
import { parseNameUnder } from "@/lib/protocol/names";

const FRESH_ONLY = { gcTime: 0, retry: false };

/** Whether the typed name is free or belongs to the wallet. `confirm` reads the chain again. */
export function useHolding(typed: string) {
  const { network, keyring } = useDesk();
  const queries = useQueryClient();
  const settled = useDebounced(typed);
  const optionsFor = (text: string) =>
    queryOptions({
      queryKey: ["holding", keyring.source, text],
      queryFn: async () => readHolding(network, keyring, parseNameUnder(text)),
      ...FRESH_ONLY,
    });
  const { data, error } = useQuery({
    ...optionsFor(typed),
    // The user may be coming back from the ENS app.
    refetchOnWindowFocus: "always",
    enabled: settled === typed && typed.trim() !== "",
  });
  const confirm = (): Promise<Holding | undefined> =>
    queries.fetchQuery(optionsFor(typed)).catch(() => undefined);
  return { holding: error ? undefined : data, error, confirm };
}

/** The wallet's names that are not open in this browser yet. */
export function useOtherHoldings(): Holding[] {
  const { network, keyring } = useDesk();
  const { data = [] } = useQuery({
    queryKey: ["holdings", keyring.source],
    queryFn: () => findHoldings(network, keyring),
    ...FRESH_ONLY,
  });
  return data.filter((holding) => !keyring.identities.some(({ name }) => name === holding.name));
}
