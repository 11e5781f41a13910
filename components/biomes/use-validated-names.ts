import { useQuery } from "@tanstack/react-query";
import { useSession } from "@/components/session/unlocked-session";
import { useDebounced } from "@/components/ui/hooks/use-debounced";
import { checkNameList } from "@/lib/client/identity/name-list";
import { formatError } from "@/lib/network/errors";

/** Validates a list of names as it is typed (debounced). Returns the agents, and an error per bad entry. */
export function useValidatedNames(input: string): { names: string[]; problems: string[]; checking: boolean } {
  const { network } = useSession();
  const debounced = useDebounced(input);
  const { data, error, isPending } = useQuery({
    queryKey: ["name-list", debounced],
    queryFn: () => checkNameList(network, debounced),
    gcTime: 0,
    retry: false,
  });
  return {
    names: data?.names ?? [],
    problems: error ? [formatError(error)] : (data?.problems ?? []),
    checking: isPending || debounced !== input,
  };
}
