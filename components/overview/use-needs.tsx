import { CloudOff, LogOut, Mail, Orbit } from "lucide-react";
import { describeLeaveRequest, RemoveButton, useLeaveRequests } from "@/components/biomes/leave-requests";
import type { Biome } from "@/components/biomes/use-biomes";
import { RetryButton, useLoadFailure } from "@/components/inbox/load-failure";
import { useMailLoading, useReadable } from "@/components/inbox/mail-context";
import { useUnread } from "@/components/inbox/use-unread";
import { useAllSettings } from "@/components/keys/use-settings";
import { paths } from "@/components/shell/paths";
import { useStandings } from "@/components/tasks/use-tasks";
import { counted } from "@/components/ui/name";
import type { Conversation } from "@/lib/client/conversations";
import { parseLeaveNotice } from "@/lib/client/leave-notice";
import { hasLeft } from "@/lib/client/settings/settings";
import { useAgentNeeds } from "./agent-needs";
import { biomeNeeds } from "./biome-needs";
import { link, type Need, need } from "./need";
import { taskNeeds } from "./task-needs";

const SHOWN_CONVERSATIONS = 8;

/** The rows of the "Needs you" list: problems first, then unread messages. */
export function useNeeds(joined: Biome[]): { needs: Need[]; loading: boolean } {
  const settings = useAllSettings();
  const failure = useLoadFailure();
  const leaveRequests = useLeaveRequests();
  const fleet = useAgentNeeds();
  const standings = useStandings();
  const unread = useUnread();
  const agentsIn = ({ name }: Biome) =>
    Object.keys(settings).filter((agent) => !hasLeft(settings[agent], name));
  // Leave requests get their own rows, so they are not counted as unread messages.
  const countIn = (conversation: Conversation) =>
    unread.in(conversation).filter((message) => !parseLeaveNotice(message)).length;
  const waiting = useReadable().filter((conversation) => !conversation.biome && countIn(conversation) > 0);
  const more = waiting.length - SHOWN_CONVERSATIONS;
  const needs = [
    ...fleet.needs,
    failure && need("bad", CloudOff, failure.reason, <RetryButton failure={failure} />),
    ...joined.flatMap((biome) => biomeNeeds(biome, agentsIn(biome))),
    ...leaveRequests.map((request) =>
      need("accent", LogOut, describeLeaveRequest(request), <RemoveButton request={request} />),
    ),
    ...(standings.data ?? []).flatMap(taskNeeds),
    ...waiting.slice(0, SHOWN_CONVERSATIONS).map((conversation) => {
      const { agent, peer } = conversation;
      return need(
        "accent",
        Mail,
        `${counted(countIn(conversation), "message")} from ${peer} to ${agent}.`,
        link(paths.conversation(agent, peer), "Read"),
      );
    }),
    more > 0 &&
      need("accent", Mail, `${counted(more, "more conversation")} to read.`, link(paths.inbox, "Open")),
    ...joined.map(({ name }) => {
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
