import { useMailContext } from "@/components/inbox/mail-context";
import { acceptPeers } from "@/components/inbox/use-standing";
import { useDesk } from "@/components/keys/desk";
import type { Agent } from "@/lib/client/agent";
import { type LeaveNotice, leaveNoticeText, parseLeaveNotice } from "@/lib/client/leave-notice";
import { openLeaveRequest } from "@/lib/client/membership";
import type { Outgoing } from "@/lib/client/send/outbox";
import { setLeft } from "@/lib/client/settings/changes";
import { isStopped } from "@/lib/client/steps";
import type { BiomeMembership } from "./use-membership";

/** The member's newest leave request or withdrawal for this biome that is still in the outbox. */
export const unsentNotice = (outgoing: Outgoing[], member: string, biome: string): Outgoing | undefined =>
  outgoing.findLast(({ from, letter }) => from === member && parseLeaveNotice(letter)?.biome === biome);

type Leaving = {
  /** Hides the biome and asks its owner for removal. `names` defaults to all the membership's agents. */
  leave(names?: string[]): void;
  undo(): void;
  accept(): Promise<void>;
};

export function useLeaving({ biome, owner, agents: members }: BiomeMembership): Leaving {
  const desk = useDesk();
  const { outbox, state } = useMailContext();
  const agentsNamed = (names: string[]) =>
    desk.agents.filter(({ identity }) => names.includes(identity.name));

  function tellOwner(agent: Agent, kind: LeaveNotice["kind"]): void {
    const text = leaveNoticeText({ kind, biome: biome.name }, agent.identity.name);
    void outbox.send(agent, { to: owner, text, links: {} });
  }

  /** Discards a notice that failed before it reserved a nonce. Returns whether one may still arrive. */
  function dropFailedNotice(agent: Agent): boolean {
    const unsent = unsentNotice(state.getState().outgoing, agent.identity.name, biome.name);
    if (!unsent || !isStopped(unsent.progress) || unsent.delivery.slot) return unsent !== undefined;
    void outbox.discard(agent, unsent.id);
    return false;
  }

  return {
    leave(names = members) {
      for (const agent of agentsNamed(names)) {
        void desk.settings.change(agent, setLeft(biome.name, true));
        dropFailedNotice(agent);
        tellOwner(agent, "leave-request");
      }
    },
    undo() {
      for (const agent of agentsNamed(members)) {
        void desk.settings.change(agent, setLeft(biome.name, false));
        const hasAsked = openLeaveRequest(biome.history, agent.identity.name, state.getState().conversations);
        if (dropFailedNotice(agent) || hasAsked) tellOwner(agent, "leave-withdrawn");
      }
    },
    async accept() {
      await Promise.all(agentsNamed(members).map((agent) => acceptPeers(desk, agent, [biome.name])));
    },
  };
}
