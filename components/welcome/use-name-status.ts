import { queryOptions, useQuery, useQueryClient } from "@tanstack/react-query";
import { useSession } from "@/components/session/unlocked-session";
import { useDebounced } from "@/components/ui/hooks/use-debounced";
import { findOwnedNames, type OwnedName, readOwnedName } from "@/lib/client/identity/owned-names";
import { parseNameOrLabel } from "@/lib/protocol/names";

const NO_CACHE = { gcTime: 0, retry: false };

/** Whether the typed name is free or belongs to the wallet. `confirm` reads the chain again. */
export function useNameStatus(typed: string) {
  const { network, keyring } = useSession();
  const queries = useQueryClient();
  const debounced = useDebounced(typed);
  const optionsFor = (text: string) =>
    queryOptions({
      queryKey: ["owned-name", keyring.source, text],
      queryFn: async () => readOwnedName(network, keyring, parseNameOrLabel(text)),
      ...NO_CACHE,
    });
  const { data, error } = useQuery({
    ...optionsFor(typed),
    // The user may be coming back from the ENS app.
    refetchOnWindowFocus: "always",
    enabled: debounced === typed && typed.trim() !== "",
  });
  const confirm = (): Promise<OwnedName | undefined> =>
    queries.fetchQuery(optionsFor(typed)).catch(() => undefined);
  return { ownedName: error ? undefined : data, error, confirm };
}

/** The wallet's names that are not open in this browser yet. */
export function useNamesWithoutKeys(): OwnedName[] {
  const { network, keyring } = useSession();
  const { data = [] } = useQuery({
    queryKey: ["owned-names", keyring.source],
    queryFn: () => findOwnedNames(network, keyring),
    ...NO_CACHE,
  });
  return data.filter((owned) => !keyring.identities.some(({ name }) => name === owned.name));
}
