import { Lock } from "lucide-react";
import { EndpointTab } from "@/components/agents/endpoint/endpoint-tab";
import { useConsoleApi, useConsoleMutation } from "@/components/session/hooks/use-console";
import { acceptContacts } from "@/components/session/mail/use-consent";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { PageBody, Section } from "@/components/ui/page-layout";
import { EmptyState } from "@/components/ui/states";
import { endpointApi } from "@/lib/api/endpoint";
import type { Agent } from "@/lib/client/agent";
import { describeTeamExposure, openTeamToCallers } from "@/lib/client/settings/endpoint-access";
import { getPolicy } from "@/lib/client/settings/settings";
import { forwardsBothWays } from "@/lib/protocol/policy";

export function TeamEndpointTab({ biome, lead: leadName }: { biome: string; lead: string }) {
  const lead = useAgent(leadName);
  const settings = useAllSettings()[leadName];
  if (!lead)
    return (
      <EmptyState icon={Lock} title="The lead runs the team’s endpoint">
        Only the owner of {leadName} can turn it on and make tokens for it.
      </EmptyState>
    );
  const isOpen = settings && forwardsBothWays(getPolicy(settings), biome);
  return (
    <PageBody narrow>
      {isOpen ? <EndpointTab agent={lead} name={biome} /> : <OpenTeamSection biome={biome} lead={lead} />}
    </PageBody>
  );
}

function OpenTeamSection({ biome, lead }: { biome: string; lead: Agent }) {
  const session = useSession();
  const { api } = useConsoleApi();
  const { mutateAsync } = useConsoleMutation(async () => {
    const settings = session.settings.get(lead);
    await settings.read();
    await acceptContacts(session, lead, [biome]);
    await api(endpointApi.edit, { name: biome, body: { enabled: true } });
    await session.settings.change(lead, openTeamToCallers(biome));
    await settings.save();
  });
  const open = useAction(() => mutateAsync(undefined));
  return (
    <Section
      title="Endpoint"
      description="Turn it on, and any A2A client with a token can ask this team. A caller gets the progress and the result, and nothing else from the feed."
    >
      <Notice tone="warn">{describeTeamExposure(biome, lead.identity.name)}</Notice>
      <ErrorNotice error={open.error} />
      <div className="flex justify-end">
        <ActionButton variant="primary" action={open}>
          Turn the endpoint on
        </ActionButton>
      </div>
    </Section>
  );
}
