import { useQuery } from "@tanstack/react-query";
import { Loaded } from "@/components/chain/loaded";
import { useConsole } from "@/components/keys/use-console";
import { Section } from "@/components/shell/page";
import type { HomeChannelView } from "@/lib/a2a/model/home-channel";
import type { Identity } from "@/lib/client/agent";
import { agentPath } from "@/lib/network/console-session";
import { HomeForm } from "./home-form";

export function HomeChannelSection({ identity }: { identity: Identity }) {
  const { name } = identity;
  const { ask } = useConsole();
  const query = useQuery({
    queryKey: ["console", "home", name],
    queryFn: () => ask<HomeChannelView>(agentPath(name, "home")),
    refetchInterval: 10_000,
  });
  return (
    <Section
      title="Home channel"
      about="A chat that gets notifications about this agent’s A2A tasks. Sealed messages never go there."
    >
      <Loaded query={query} what="the home channel">
        {(view) => <HomeForm identity={identity} view={view} />}
      </Loaded>
    </Section>
  );
}
