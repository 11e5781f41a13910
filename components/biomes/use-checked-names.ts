import { useQuery } from "@tanstack/react-query";
import { useDesk } from "@/components/keys/desk";
import { useDebounced } from "@/components/ui/use-debounced";
import { checkNameList } from "@/lib/client/name-list";
import { explain } from "@/lib/network/errors";

/** Validates a list of names as it is typed (debounced). Returns the agents, and an error per bad entry. */
export function useCheckedNames(typed: string): { names: string[]; problems: string[]; checking: boolean } {
  const { network } = useDesk();
  const settled = useDebounced(typed);
  const { data, error, isPending } = useQuery({
    queryKey: ["name-list", settled],
    queryFn: () => checkNameList(network, settled),
    gcTime: 0,
    retry: false,
  });
  return {
    names: data?.names ?? [],
    problems: error ? [explain(error)] : (data?.problems ?? []),
    checking: isPending || settled !== typed,
  };
}
