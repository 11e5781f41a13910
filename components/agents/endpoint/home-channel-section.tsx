import { useQuery } from "@tanstack/react-query";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { homeChannelApi } from "@/lib/api/home-channel";
import type { Identity } from "@/lib/client/agent";
import { HomeChannelForm } from "./home-channel-form";

export function HomeChannelSection({ identity }: { identity: Identity }) {
  const { name } = identity;
  const { api } = useConsoleApi();
  const query = useQuery({
    queryKey: ["console", "home", name],
    queryFn: () => api(homeChannelApi.read, { name }),
    refetchInterval: 10_000,
  });
  return (
    <Section
      title="Home channel"
      description="A chat that gets notifications about this agent’s A2A tasks. Sealed messages never go there."
    >
      <QueryView query={query} what="the home channel">
        {(view) => <HomeChannelForm identity={identity} view={view} />}
      </QueryView>
    </Section>
  );
}
