import { useStore } from "zustand";
import { countPeerQuestions, countUnattendedTasks } from "@/components/activity/use-tasks";
import { describeRecordsProblem, RepairAgentButton } from "@/components/agents/records-repair";
import { useAgentStatuses, useAgentsWithoutKeys } from "@/components/agents/use-agent-status";
import {
  describeLeaveRequest,
  RemoveMemberButton,
  useLeaveRequests,
} from "@/components/records/biome-notices/leave-requests";
import {
  BiomeChangeButton,
  describeOverwrittenChange,
  describeStaleAnimus,
} from "@/components/records/biome-notices/repairs";
import {
  DismissWarningsButton,
  filterUndismissed,
  formatWarnings,
  getWarningsTone,
} from "@/components/records/warnings";
import { type BiomeView, useBiomeAudits, useBiomes } from "@/components/session/biomes/use-biomes";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { ReloadMailButton, useMailLoadFailure } from "@/components/session/mail/load-failure";
import { useMailLoading, useReadableConversations } from "@/components/session/mail/mail-context";
import { useUnread } from "@/components/session/mail/use-unread";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { formatCount, formatNameList } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import type { AgentTaskCounts } from "@/lib/api/monitor";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/agents/status";
import type { Conversation } from "@/lib/client/conversations/conversations";
import { parseLeaveNotice } from "@/lib/client/conversations/leave-notice";
import { isOnRetiredSeed, type Keyring } from "@/lib/client/identity/keyring";
import type { RecordWarning } from "@/lib/client/records/warning";
import { hasLeftBiome } from "@/lib/client/settings/settings";
import { type AttentionItem, actionLink } from "./attention-item";
import { useFleetItems } from "./use-fleet-items";

const MAX_CONVERSATIONS_SHOWN = 8;

function* biomeItems(biome: BiomeView, ownAgents: string[]): Generator<AttentionItem> {
  const { name, current, problem, overwrittenChange, owner = "" } = biome;
  const repair = (label: string) => <BiomeChangeButton biome={biome}>{label}</BiomeChangeButton>;
  if (!current) {
    const action = ownAgents.includes(owner)
      ? repair("Sign it again")
      : actionLink(paths.biome(name), "Open");
    if (biome.history.versions.at(-1)?.state !== "unset")
      yield { kind: "broken", text: `${problem}`, action };
    return;
  }
  const { ownerEns } = current.document;
  const owned = ownAgents.includes(ownerEns);
  const stale = biome.staleMembers.filter((member) => owned || ownAgents.includes(member));
  if (stale.length > 0) {
    const text = `${name} has a stale key for ${formatNameList(stale)}.${owned ? "" : ` Its owner, ${ownerEns}, can repair it.`}`;
    yield { kind: "staleKey", text, action: repair("Repair") };
  }
  if (owned && overwrittenChange) {
    const text = `${name}: ${describeOverwrittenChange(overwrittenChange)}`;
    yield { kind: "conflict", text, action: repair("Apply it again") };
  }
}

function* taskItems(summary: AgentTaskCounts): Generator<AttentionItem> {
  const { agent } = summary;
  const [waiting, questions] = [countUnattendedTasks(summary), countPeerQuestions(summary)];
  if (waiting > 0) {
    const text = `${formatCount(waiting, "task")} waiting for an answer from ${agent}, which has no runner online.`;
    yield { kind: "tasks", text, action: actionLink(paths.agentTasks(agent, "queued"), "Answer") };
  }
  if (questions > 0) {
    const text = `${formatCount(questions, "question")} from the peers of ${agent}.`;
    yield { kind: "tasks", text, action: actionLink(paths.agentTasks(agent, "input-required"), "Answer") };
  }
}

/** The rows of the "Needs you" list: problems first, then unread messages. */
export function useAttentionItems(joined: BiomeView[]): { items: AttentionItem[]; loading: boolean } {
  const settings = useAllSettings();
  const failure = useMailLoadFailure();
  const leaveRequests = useLeaveRequests();
  const agentItems = useAgentAttentionItems();
  const fleetItems = useFleetItems();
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

  const items = [...fleetItems.items, ...agentItems.items];
  if (failure)
    items.push({ kind: "notLoaded", text: failure.reason, action: <ReloadMailButton failure={failure} /> });
  for (const biome of joined) items.push(...biomeItems(biome, agentsIn(biome)));
  for (const request of leaveRequests) {
    const action = <RemoveMemberButton request={request} />;
    items.push({ kind: "leaveRequest", text: describeLeaveRequest(request), action });
  }
  for (const summary of summaries.data ?? []) items.push(...taskItems(summary));
  for (const conversation of unreadConversations.slice(0, MAX_CONVERSATIONS_SHOWN)) {
    const { agent, peer } = conversation;
    const text = `${formatCount(countUnread(conversation), "message")} from ${peer} to ${agent}.`;
    items.push({ kind: "messages", text, action: actionLink(paths.conversation(agent, peer), "Read") });
  }
  if (hiddenCount > 0) {
    const text = `${formatCount(hiddenCount, "more conversation")} to read.`;
    items.push({ kind: "messages", text, action: actionLink(paths.inbox, "Open") });
  }
  for (const { name } of joined) {
    const count = unread.countInBiome(name);
    const text = `${formatCount(count, "new post")} in ${name}.`;
    if (count > 0) items.push({ kind: "posts", text, action: actionLink(paths.biome(name, "feed"), "Read") });
  }
  const loading = useMailLoading() || summaries.isPending || agentItems.loading || fleetItems.loading;
  return { items, loading };
}

function* statusItems(keyring: Keyring, agent: Agent, status: AgentStatus): Generator<AttentionItem> {
  const { name } = agent.identity;
  const keysLink = (label: string) => actionLink(paths.agent(name, "keys"), label);
  const problem = describeRecordsProblem(name, status);
  if (problem) {
    const repair = status.state === "broken" && <RepairAgentButton agent={agent} repair={status.repair} />;
    yield { kind: "broken", text: problem, action: repair || keysLink("Open") };
  } else if (status.state === "sound") {
    if (status.unfinished)
      yield { kind: "rotation", text: `The rotation of ${name} is unfinished.`, action: keysLink("Finish") };
    if (isOnRetiredSeed(keyring, agent.identity)) {
      const text = `${name} still has keys that you meant to replace.`;
      yield { kind: "retiredKeys", text, action: keysLink("Rotate") };
    }
  }
  const usesItsGas = problem ? status.isCurrent : status.state === "sound";
  if (usesItsGas && status.lowOnGas && !status.unfinished)
    yield { kind: "lowGas", text: `${name} is low on gas.`, action: keysLink("Top up") };
}

/** Problems with the user's agents, and with the biomes that those agents own. */
function useAgentAttentionItems(): { items: AttentionItem[]; loading: boolean } {
  const { keyring, records } = useSession();
  const statuses = useAgentStatuses();
  const audits = useBiomeAudits(useBiomes());
  const settings = useAllSettings();
  const unopened = useAgentsWithoutKeys().filter(({ pointsAway }) => pointsAway);
  // Agents with a rotation in the queue are skipped, because the job tray shows its progress.
  const rotating = useStore(records.state, ({ jobs }) => jobs).flatMap(({ write }) =>
    write.kind === "keys" && write.purpose !== "repair" ? write.agents : [],
  );

  const items: AttentionItem[] = [];
  function addWarnings(owner: Agent, all: RecordWarning[] | undefined): void {
    const warnings = filterUndismissed(settings[owner.identity.name], all);
    const kind = getWarningsTone(warnings) === "bad" ? "exposed" : "warning";
    const action = <DismissWarningsButton owner={owner} warnings={warnings} />;
    if (warnings.length > 0) items.push({ kind, text: formatWarnings(warnings), action });
  }

  for (const { agent, status, failed } of statuses) {
    const { name } = agent.identity;
    const action = actionLink(paths.agent(name), "Open");
    if (failed) items.push({ kind: "unchecked", text: `${name} could not be checked.`, action });
    if (status && !rotating.includes(name)) items.push(...statusItems(keyring, agent, status));
    addWarnings(agent, status?.warnings);
  }
  for (const { name } of unopened) {
    const text = `${name} no longer points to your wallet. Open it here to repair it.`;
    items.push({ kind: "broken", text, action: actionLink(paths.agents, "Open") });
  }
  for (const { biome, owner, audit } of audits) {
    addWarnings(owner, audit?.warnings);
    const action = <BiomeChangeButton biome={biome}>Seal it again</BiomeChangeButton>;
    if (audit?.animusNeedsResealing && biome.current && !biome.overwrittenChange)
      items.push({ kind: "broken", text: describeStaleAnimus(biome.name), action });
  }
  return { items, loading: statuses.some(({ status, failed }) => !status && !failed) };
}
