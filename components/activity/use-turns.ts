import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { useSession } from "@/components/session/unlocked-session";
import { ActivityClient } from "@/lib/client/activity/activity-client";
import { loadRelatedTurns } from "@/lib/client/activity/tree";
import { isOpenState, type Turn } from "@/lib/client/activity/turn";

const POLL_MS = 2000;
/** No event says that a runner has gone silent, so open turns are read again this often. */
const OPEN_POLL_MS = 5000;

/** Reads the records of the user's signed-in agents, or of those among them that are in `only`. */
export function useActivityClient(only?: string[]): ActivityClient {
  const { api, names } = useConsoleApi();
  const identities = useSession().keyring.identities.filter(
    ({ name }) => names.includes(name) && (only?.includes(name) ?? true),
  );
  return new ActivityClient(api, identities);
}

/** A query that the console's events keep current. `turnsOf` gives the turns in its result. */
function useTurnQuery<T>(
  key: unknown[],
  read: (client: ActivityClient) => Promise<T>,
  turnsOf: (data: T) => Turn[],
) {
  const client = useActivityClient();
  const { events } = useSession();
  const keys = client.identities.map(({ keys }) => keys.publicKey);
  return useQuery({
    queryKey: ["console", "turns", ...key, keys],
    queryFn: () => read(client),
    enabled: keys.length > 0,
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval({ state: { data, error } }) {
      if (error || !client.identities.every(({ name }) => events.covers(name))) return POLL_MS;
      return data && turnsOf(data).some(({ state }) => isOpenState(state)) ? OPEN_POLL_MS : false;
    },
  });
}

/** The open turns, and what each agent has used lately. */
export const useCurrentActivity = () =>
  useTurnQuery(
    ["current"],
    (client) => client.current(),
    ({ turns }) => turns,
  );

export const useTurnsBySubject = (subjects: string[]) =>
  useTurnQuery(
    ["subjects", subjects],
    (client) => client.bySubject(subjects),
    (turns) => turns,
  );

/** Every turn that is linked to this turn or task. */
export const useRelatedTurns = (id: string) =>
  useTurnQuery(
    ["related", id],
    (client) => loadRelatedTurns(client, id),
    (turns) => turns,
  );
