import { useCallback } from "react";
import { type Desk, useDesk } from "@/components/keys/desk";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import { useAction } from "@/components/ui/use-action";
import { type Agent, allAddresses } from "@/lib/client/agent";
import { lookUp } from "@/lib/client/chain-reader";
import { type Conversation, isOwn, isRequest, lastIncoming } from "@/lib/client/conversations";
import { changeStanding, setLeft } from "@/lib/client/settings/changes";
import { hasLeft } from "@/lib/client/settings/settings";
import type { Position } from "@/lib/network/logs";
import { readBothOwnerships } from "@/lib/network/ownership/read";
import { NOW, relationshipAt } from "@/lib/network/ownership/tenures";
import { relationshipIn, useKnownOwners } from "./use-owners";

/** A conversation is a request until it is answered or accepted. The user's own agents are exempt. */
export function useIsRequest(): (conversation: Conversation) => boolean {
  const { agents } = useDesk();
  const settings = useAllSettings();
  const owners = useKnownOwners();
  return useCallback(
    (conversation) => {
      const { agent, peer, last } = conversation;
      const own = agents.find(({ identity }) => identity.name === peer)?.identity;
      // Check the signer too: the name of an agent unlocked here may have moved to someone else's keys.
      const signer = lastIncoming(conversation)?.signer ?? last.signer;
      if (own && (peer === agent || isOwn(last) || allAddresses(own).includes(signer))) return false;
      return isRequest(conversation, settings[agent], (position) =>
        relationshipIn(owners, agent, peer, position),
      );
    },
    [agents, settings, owners],
  );
}

type Judging = {
  /** Blocks a contact. Without `consent`, it resets the contact to neither accepted nor blocked. */
  judge(peer: string, standing?: "blocked"): void;
  /** Accepts the names' owners as of `position`. For a request, pass the message that the user saw. */
  accept(peers: string[], position?: Position, onAccepted?: () => void): void;
  accepting: boolean;
  error: unknown;
};

/** Accepts the names' owners as of `position`. Accepting a biome that the agent has left rejoins it. */
export async function acceptPeers(
  { settings }: Desk,
  agent: Agent,
  peers: string[],
  position = NOW,
): Promise<void> {
  const lookups = await lookUp(agent.network);
  const found = await Promise.all(
    peers.map(async (peer) => {
      const [own, other] = await readBothOwnerships(lookups, agent.identity.name, peer);
      return { peer, id: other.published && relationshipAt(own, other, position).id };
    }),
  );
  for (const { peer, id } of found) {
    void settings.change(agent, changeStanding(peer, "accepted", id));
    if (hasLeft(settings.of(agent).state.settings, peer)) void settings.change(agent, setLeft(peer, false));
  }
}

export function useJudgePeer(agent: Agent): Judging {
  const desk = useDesk();
  const change = useChangeSettings(agent);
  const { run, pending, error } = useAction(
    async ([peers, position, onAccepted]: Parameters<Judging["accept"]>) => {
      await acceptPeers(desk, agent, peers, position);
      onAccepted?.();
    },
  );
  return {
    judge: (peer, standing) => change(changeStanding(peer, standing)),
    accept: (...request) => run(request),
    accepting: pending,
    error,
  };
}
