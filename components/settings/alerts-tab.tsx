import { useConsoleApi } from "@/components/session/hooks/use-console";
import { PageBody, Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { alertsApi } from "@/lib/api/alerts";
import type { RouteInput } from "@/lib/api/client";
import { ChatChannelForm } from "./chat-channel-form";
import { useAlertChannel } from "./use-alerts";

export function AlertsTab() {
  const { api } = useConsoleApi();
  const { query, input } = useAlertChannel();
  const save = (channel: RouteInput<typeof alertsApi.save>["body"]["channel"]) =>
    api(alertsApi.save, { ...input, body: { ...input.body, channel } });
  return (
    <PageBody narrow>
      <Section
        title="Alerts"
        description="One chat for all your agents. It hears when a runner goes offline, a turn fails, an approval waits or a budget is reached. An alert names the agent and the event, which the console then knows too, and never what the turn was about."
      >
        <QueryView query={query} what="the alerts">
          {(view) => (
            <ChatChannelForm
              view={view}
              draftId="alerts"
              onSave={save}
              onEdit={(fields) => save(view.channel && { ...view.channel, ...fields })}
              onRemove={() => save(null)}
              onTest={() => api(alertsApi.test, input)}
            />
          )}
        </QueryView>
      </Section>
    </PageBody>
  );
}
