import { useQuery } from "@tanstack/react-query";
import { QueryView } from "@/components/chain/loaded";
import { useConsoleApi } from "@/components/keys/use-console";
import { Section } from "@/components/shell/page";
import type { HomeChannelView } from "@/lib/a2a/model/home-channel";
import type { Identity } from "@/lib/client/agent";
import { agentApiPath } from "@/lib/network/console-session";
import { HomeChannelForm } from "./home-form";

export function HomeChannelSection({ identity }: { identity: Identity }) {
  const { name } = identity;
  const { fetchJson: ask } = useConsoleApi();
  const query = useQuery({
    queryKey: ["console", "home", name],
    queryFn: () => ask<HomeChannelView>(agentApiPath(name, "home")),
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
