import { UsersRound } from "lucide-react";
import { AskTeamDialog } from "@/components/inbox/rounds/ask-team-dialog";
import type { ValidBiomeView } from "@/components/session/biomes/use-biomes";
import { useSession } from "@/components/session/unlocked-session";
import { ButtonLink } from "@/components/ui/button";
import { DialogButton } from "@/components/ui/dialog";
import { writeUrl } from "@/components/ui/routing/current-url";
import { paths } from "@/components/ui/routing/paths";
import { readTeam } from "@/lib/protocol/team";
import { useFeedReader } from "../use-feed-reader";

/** A biome's main action. For the owner of one that is not a team yet, it leads to the settings. */
export function AskTeamButton({ biome }: { biome: ValidBiomeView }) {
  const { agents, agentNames } = useSession();
  const { reader, posters } = useFeedReader(biome);
  const { document } = biome.current;
  const [first, ...others] = agents
    .filter(({ identity }) => posters.includes(identity.name))
    .sort((a, b) => Number(b.identity.name === reader) - Number(a.identity.name === reader));
  if (!readTeam(document))
    return (
      agentNames.includes(document.ownerEns) && (
        <ButtonLink href={paths.biome(biome.name, "team")}>Set up a team</ButtonLink>
      )
    );
  if (!first) return null;
  const showFeed = (asker: string) =>
    writeUrl(new URL(paths.feed(biome.name, asker), window.location.href), { replace: false });
  return (
    <DialogButton
      variant="primary"
      icon={UsersRound}
      dialog={(close) => (
        <AskTeamDialog askers={[first, ...others]} biome={document} onAsked={showFeed} onClose={close} />
      )}
    >
      <span>
        Ask<span className="max-sm:sr-only"> the team</span>
      </span>
    </DialogButton>
  );
}
