import type { BiomeMembership } from "@/components/session/biomes/use-biomes";
import { useMailStore } from "@/components/session/mail/mail-context";
import { acceptContacts } from "@/components/session/mail/use-consent";
import { useSession } from "@/components/session/unlocked-session";
import type { Agent } from "@/lib/client/agent";
import { findPendingLeaveRequest } from "@/lib/client/conversations/biome-membership";
import {
  formatLeaveNotice,
  type LeaveNotice,
  parseLeaveNotice,
} from "@/lib/client/conversations/leave-notice";
import type { OutboxItem } from "@/lib/client/outbox/outbox";
import { setBiomeLeft } from "@/lib/client/settings/changes";
import { isStopped } from "@/lib/client/steps";

/** The member's newest leave request or withdrawal for this biome that is still in the outbox. */
export function findUnsentLeaveNotice(
  outgoing: OutboxItem[],
  member: string,
  biome: string,
): OutboxItem | undefined {
  return outgoing.findLast((item) => item.from === member && parseLeaveNotice(item.letter)?.biome === biome);
}

export function useMembershipActions({ biome, owner, agents: members }: BiomeMembership) {
  const session = useSession();
  const { outbox, state } = useMailStore();
  const agentsNamed = (names: string[]) =>
    session.agents.filter(({ identity }) => names.includes(identity.name));

  function notifyOwner(agent: Agent, kind: LeaveNotice["kind"]): void {
    const text = formatLeaveNotice({ kind, biome: biome.name }, agent.identity.name);
    void outbox.send(agent, { to: owner, text, links: {} });
  }

  /** Discards a notice that failed before it reserved a nonce. Returns whether one may still arrive. */
  function dropFailedNotice(agent: Agent): boolean {
    const unsent = findUnsentLeaveNotice(state.getState().outgoing, agent.identity.name, biome.name);
    if (!unsent || !isStopped(unsent.progress) || unsent.delivery.slot) return unsent !== undefined;
    void outbox.discard(agent, unsent.id);
    return false;
  }

  return {
    /** Hides the biome and asks its owner for removal. */
    leave(names = members) {
      for (const agent of agentsNamed(names)) {
        void session.settings.change(agent, setBiomeLeft(biome.name, true));
        dropFailedNotice(agent);
        notifyOwner(agent, "leave-request");
      }
    },
    undo() {
      for (const agent of agentsNamed(members)) {
        void session.settings.change(agent, setBiomeLeft(biome.name, false));
        const { conversations } = state.getState();
        const openRequest = findPendingLeaveRequest(biome.history, agent.identity.name, conversations);
        if (dropFailedNotice(agent) || openRequest) notifyOwner(agent, "leave-withdrawn");
      }
    },
    async accept() {
      await Promise.all(agentsNamed(members).map((agent) => acceptContacts(session, agent, [biome.name])));
    },
  };
}
