import { CloudOff, LogOut, Mail, Orbit } from "lucide-react";
import {
  describeLeaveRequest,
  RemoveMemberButton,
  useLeaveRequests,
} from "@/components/records/biomes/leave-requests";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { ReloadMailButton, useMailLoadFailure } from "@/components/session/mail/load-failure";
import { useMailLoading, useReadableConversations } from "@/components/session/mail/mail-context";
import { useUnread } from "@/components/session/mail/use-unread";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useAgentSummaries } from "@/components/tasks/use-tasks";
import { formatCount } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import type { Conversation } from "@/lib/client/conversations/conversations";
import { parseLeaveNotice } from "@/lib/client/conversations/leave-notice";
import { hasLeftBiome } from "@/lib/client/settings/settings";
import { useAgentAttentionItems } from "./agent-attention";
import { type AttentionItem, actionLink, attentionItem } from "./attention-item";
import { biomeAttentionItems } from "./biome-attention";
import { taskAttentionItems } from "./task-attention";

const MAX_CONVERSATIONS_SHOWN = 8;

/** The rows of the "Needs you" list: problems first, then unread messages. */
export function useAttentionItems(joined: BiomeView[]): { items: AttentionItem[]; loading: boolean } {
  const settings = useAllSettings();
  const failure = useMailLoadFailure();
  const leaveRequests = useLeaveRequests();
  const agentItems = useAgentAttentionItems();
  const summaries = useAgentSummaries();
  const unread = useUnread();
  const agentsIn = ({ name }: BiomeView) =>
    Object.keys(settings).filter((agent) => !hasLeftBiome(settings[agent], name));
  // Leave requests get their own rows, so they are not counted as unread messages.
  const countUnread = (conversation: Conversation) =>
    unread.inConversation(conversation).filter((message) => !parseLeaveNotice(message)).length;
  const unreadConversations = useReadableConversations().filter(
    (conversation) => !conversation.biome && countUnread(conversation) > 0,
  );
  const hiddenCount = unreadConversations.length - MAX_CONVERSATIONS_SHOWN;
  const items = [
    ...agentItems.items,
    failure && attentionItem("bad", CloudOff, failure.reason, <ReloadMailButton failure={failure} />),
    ...joined.flatMap((biome) => biomeAttentionItems(biome, agentsIn(biome))),
    ...leaveRequests.map((request) =>
      attentionItem(
        "accent",
        LogOut,
        describeLeaveRequest(request),
        <RemoveMemberButton request={request} />,
      ),
    ),
    ...(summaries.data ?? []).flatMap(taskAttentionItems),
    ...unreadConversations.slice(0, MAX_CONVERSATIONS_SHOWN).map((conversation) => {
      const { agent, peer } = conversation;
      return attentionItem(
        "accent",
        Mail,
        `${formatCount(countUnread(conversation), "message")} from ${peer} to ${agent}.`,
        actionLink(paths.conversation(agent, peer), "Read"),
      );
    }),
    hiddenCount > 0 &&
      attentionItem(
        "accent",
        Mail,
        `${formatCount(hiddenCount, "more conversation")} to read.`,
        actionLink(paths.inbox, "Open"),
      ),
    ...joined.map(({ name }) => {
      const count = unread.countInBiome(name);
      return (
        count > 0 &&
        attentionItem(
          "accent",
          Orbit,
          `${formatCount(count, "new post")} in ${name}.`,
          actionLink(paths.biome(name, "feed"), "Read"),
        )
      );
    }),
  ];
  const loading = useMailLoading() || summaries.isPending || agentItems.loading;
  return { items: items.flatMap((each) => each || []), loading };
}
