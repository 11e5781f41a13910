import { Lock } from "lucide-react";
import { ConversationView } from "@/components/inbox/conversation-view";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { useActingAs } from "@/components/shell/acting-as";
import { EmptyState } from "@/components/ui/states";
import { useSearchParam } from "@/components/ui/use-search-param";
import { validVersions } from "@/lib/client/biomes/history";
import { hasLeft } from "@/lib/client/settings/settings";
import { hasMember } from "@/lib/protocol/biome";
import type { Biome } from "./use-biomes";

export function FeedTab({ biome: { name, history, current, problem } }: { biome: Biome }) {
  const { agents } = useDesk();
  const [chosen, choose] = useSearchParam("as");
  const actingAs = useActingAs()?.identity.name;
  const settings = useAllSettings();
  const isMember = (agent: string) => current !== undefined && hasMember(current.document, agent);
  const readers = agents
    .map(({ identity }) => identity.name)
    .filter((agent) => validVersions(history).some(({ document }) => hasMember(document, agent)));
  const staying = readers.filter((agent) => !hasLeft(settings[agent], name));
  const preferred = [
    chosen,
    staying.find((agent) => agent === actingAs),
    current?.document.ownerEns,
    staying.find(isMember),
    staying[0],
    readers[0],
  ];
  const reader = preferred.find((agent) => agent && readers.includes(agent));
  const agent = agents.find(({ identity }) => identity.name === reader);

  if (!reader || !agent) {
    return (
      <EmptyState icon={Lock} title="Only members can read the feed">
        Ask {current?.document.ownerEns ?? "its owner"} to add one of your agents.
      </EmptyState>
    );
  }
  const closed = !staying.includes(reader)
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
            onChange={(event) => choose(event.target.value)}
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
        peer={name}
        invitation="Posts are sealed with the biome’s key, which only its members hold."
        closed={problem ?? closed}
      />
    </>
  );
}
