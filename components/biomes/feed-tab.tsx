import { Lock } from "lucide-react";
import { ConversationView } from "@/components/inbox/conversation/conversation-view";
import { useActingAs } from "@/components/session/acting-as";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { EmptyState } from "@/components/ui/states";
import { validBiomeVersions } from "@/lib/client/biomes/history";
import { hasLeftBiome } from "@/lib/client/settings/settings";
import { hasMember } from "@/lib/protocol/biome";

export function FeedTab({ biome: { name, history, current, problem } }: { biome: BiomeView }) {
  const { agentNames } = useSession();
  const [chosen, setChosen] = useSearchParam("as");
  const actingAs = useActingAs()?.identity.name;
  const settings = useAllSettings();
  const isMember = (agent: string) => current !== undefined && hasMember(current.document, agent);
  const readers = agentNames.filter((agent) =>
    validBiomeVersions(history).some(({ document }) => hasMember(document, agent)),
  );
  const activeReaders = readers.filter((agent) => !hasLeftBiome(settings[agent], name));
  const preferred = [
    chosen,
    activeReaders.find((agent) => agent === actingAs),
    current?.document.ownerEns,
    activeReaders.find(isMember),
    activeReaders[0],
    readers[0],
  ];
  const reader = preferred.find((agent) => agent && readers.includes(agent));
  const agent = useAgent(reader);

  if (!reader || !agent) {
    return (
      <EmptyState icon={Lock} title="Only members can read the feed">
        Ask {current?.document.ownerEns ?? "its owner"} to add one of your agents.
      </EmptyState>
    );
  }
  const closedReason = !activeReaders.includes(reader)
    ? `${reader} cannot post in a biome that it has left.`
    : isMember(reader)
      ? undefined
      : `${reader} is no longer a member. It can read the posts from before it was removed.`;
  return (
    <>
      {readers.length > 1 && (
        <label className="flex shrink-0 items-center gap-2 border-b px-4 py-1.5 text-[13px] text-muted sm:px-6">
          Read and post as
          <select
            value={reader}
            onChange={(event) => setChosen(event.target.value)}
            className="h-7 min-w-0 rounded-md bg-canvas font-medium text-ink hover:bg-wash"
          >
            {readers.map((option) => (
              <option key={option}>{option}</option>
            ))}
          </select>
        </label>
      )}
      <ConversationView
        key={reader}
        biome
        agent={agent}
        contact={name}
        emptyText="Posts are sealed with the biome’s key, which only its members hold."
        readOnlyReason={problem ?? closedReason}
      />
    </>
  );
}
