import { Mail, Orbit } from "lucide-react";
import type { Biome } from "@/components/biomes/use-biomes";
import { useMailLoading, useReadable } from "@/components/inbox/mail-context";
import { useUnread } from "@/components/inbox/use-unread";
import { useDesk } from "@/components/keys/desk";
import { paths } from "@/components/shell/paths";
import { useStandings } from "@/components/tasks/use-tasks";
import { counted } from "@/components/ui/name";
import { useAgentNeeds } from "./agent-needs";
import { biomeNeeds } from "./biome-needs";
import { link, type Need, need } from "./need";
import { taskNeeds } from "./task-needs";

const SHOWN_CONVERSATIONS = 8;

/** What is wrong comes first, and then what is unread. */
export function useNeeds(biomes: Biome[]): { needs: Need[]; loading: boolean } {
  const { keyring } = useDesk();
  const fleet = useAgentNeeds();
  const standings = useStandings();
  const unread = useUnread();
  const own = keyring.identities.map(({ name }) => name);
  const waiting = useReadable().filter((conversation) => !conversation.biome && unread.of(conversation) > 0);
  const more = waiting.length - SHOWN_CONVERSATIONS;
  const needs = [
    ...fleet.needs,
    ...biomes.flatMap((biome) => biomeNeeds(biome, own)),
    ...(standings.data ?? []).flatMap(taskNeeds),
    ...waiting.slice(0, SHOWN_CONVERSATIONS).map((conversation) => {
      const { agent, peer } = conversation;
      return need(
        "accent",
        Mail,
        `${counted(unread.of(conversation), "message")} from ${peer} to ${agent}.`,
        link(paths.conversation(agent, peer), "Read"),
      );
    }),
    more > 0 &&
      need("accent", Mail, `${counted(more, "more conversation")} to read.`, link(paths.inbox, "Open")),
    ...biomes.map(({ name }) => {
      const count = unread.inBiome(name);
      return (
        count > 0 &&
        need(
          "accent",
          Orbit,
          `${counted(count, "new post")} in ${name}.`,
          link(paths.biome(name, "feed"), "Read"),
        )
      );
    }),
  ];
  const loading = useMailLoading() || standings.isPending || fleet.loading;
  return { needs: needs.flatMap((each) => each || []), loading };
}
