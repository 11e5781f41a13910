import { Lock } from "lucide-react";
import { ConversationView } from "@/components/inbox/conversation/conversation-view";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { EmptyState } from "@/components/ui/states";
import { isScripted } from "@/lib/network/config";
import { readTeam } from "@/lib/protocol/team";
import { TeamPanel } from "./team/team-panel";
import { useFeedReader } from "./use-feed-reader";

export function FeedTab({ biome }: { biome: BiomeView }) {
  const { name, current, problem } = biome;
  const { reader, readers, activeReaders, posters, setChosen } = useFeedReader(biome);
  const team = current && readTeam(current.document);
  const isDemo = isScripted(useSession().descriptor, name);
  const agent = useAgent(reader);

  if (!reader || !agent) {
    return (
      <EmptyState icon={Lock} title="Only members can read the feed">
        {isDemo
          ? "Ask to join, and its scripted owner adds you at once."
          : `Ask ${current?.document.ownerEns ?? "its owner"} to add one of your agents.`}
      </EmptyState>
    );
  }
  const closedReason = !activeReaders.includes(reader)
    ? `${reader} cannot post in a biome that it has left.`
    : posters.includes(reader)
      ? undefined
      : `${reader} is no longer a member. It can read the posts from before it was removed.`;
  return (
    <div className="flex min-h-0 flex-1">
      <div className="flex min-w-0 flex-1 flex-col">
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
          feed={biome}
          agent={agent}
          contact={name}
          emptyText={
            team
              ? "Ask the team a question, and watch its members answer here."
              : "Posts are sealed with the biome’s key, which only its members hold."
          }
          readOnlyReason={problem ?? closedReason}
        />
      </div>
      {team && <TeamPanel {...{ team, reader }} history={biome.history} document={current.document} />}
    </div>
  );
}
