import { useAgentApiQuery, useConsoleApi } from "@/components/session/hooks/use-console";
import { ChatChannelForm } from "@/components/settings/chat-channel-form";
import { Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { homeChannelApi } from "@/lib/api/home-channel";
import { type EndpointSubject, endpointDraftId } from "./endpoint-subject";

export function HomeChannelSection({ subject }: { subject: EndpointSubject }) {
  const query = useAgentApiQuery(homeChannelApi.read, { name: subject.name }, 10_000);
  const { api } = useConsoleApi();
  const { name } = subject;
  return (
    <Section
      title="Home channel"
      description="A chat that gets notifications about this agent’s A2A tasks. Sealed messages never go there."
    >
      <QueryView query={query} what="the home channel">
        {(view) => (
          <ChatChannelForm
            view={view}
            owner={subject.identity}
            draftId={endpointDraftId("home channel", subject)}
            mirrorsTasks
            onSave={(body) => api(homeChannelApi.save, { name, body })}
            onEdit={(body) => api(homeChannelApi.edit, { name, body })}
            onRemove={() => api(homeChannelApi.remove, { name })}
            onTest={() => api(homeChannelApi.test, { name })}
          />
        )}
      </QueryView>
    </Section>
  );
}
