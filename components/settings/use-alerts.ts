import { useQuery } from "@tanstack/react-query";
import { keccak256 } from "viem";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { useSession } from "@/components/session/unlocked-session";
import { alertsApi } from "@/lib/api/alerts";
import { toUtf8 } from "@/lib/protocol/text";

/** The wallet's alert channel. Reading it also sends the alerts of any new agent there. */
export function useAlertChannel() {
  const { api, names } = useConsoleApi();
  const { keyring, agentNames } = useSession();
  const agent = agentNames.filter((name) => names.includes(name));
  // The first seed is the same on every device, and stays so when all keys are replaced.
  const key = keccak256(toUtf8(`Hermes alerts ${keyring.formerSeeds[0] ?? keyring.seed}`));
  const input = { query: { agent }, body: { key } };
  const query = useQuery({
    queryKey: ["console", "alerts", agent],
    queryFn: () => api(alertsApi.subscribe, input),
    enabled: agent.length > 0,
    refetchInterval: ({ state }) => (state.error ? 30_000 : false),
  });
  return { query, input };
}

export function AlertsSync(): null {
  useAlertChannel();
  return null;
}
