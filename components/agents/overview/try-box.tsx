import { ConversationView } from "@/components/inbox/conversation/conversation-view";
import { useActingAs } from "@/components/session/acting-as";
import { useSession } from "@/components/session/unlocked-session";
import { Section } from "@/components/ui/page-layout";

/** The conversation between the agent and another of the user's, since an agent does not answer itself. */
export function TryBox({ name }: { name: string }) {
  const { agents } = useSession();
  const sender = [useActingAs(), ...agents].find((agent) => agent && agent.identity.name !== name);
  if (!sender) return null;
  const from = sender.identity.name;
  return (
    <Section title="Try it" description={`A sealed conversation, as ${from}.`}>
      <div className="flex h-96 flex-col overflow-hidden rounded-xl border">
        <ConversationView
          key={from}
          agent={sender}
          contact={name}
          autoFocus={false}
          emptyText="Its answer appears here."
        />
      </div>
    </Section>
  );
}
