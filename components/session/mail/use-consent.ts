import { useCallback } from "react";
import { useAction } from "@/components/ui/hooks/use-action";
import { type Agent, allIdentityAddresses } from "@/lib/client/agent";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import {
  type Conversation,
  isMessageRequest,
  isOwnMessage,
  lastIncomingMessage,
} from "@/lib/client/conversations/conversations";
import { changeConsent, setBiomeLeft } from "@/lib/client/settings/changes";
import { hasLeftBiome } from "@/lib/client/settings/settings";
import { LATEST_POSITION, ownerPairAt } from "@/lib/network/ens/ownership/periods";
import { readOwnershipPair } from "@/lib/network/ens/ownership/read-ownership";
import type { ChainPosition } from "@/lib/network/rpc/logs";
import { useAllSettings, useChangeSettings } from "../settings/use-settings";
import { type UnlockedSession, useSession } from "../unlocked-session";
import { findOwnerPair, useContactOwnerships } from "./use-ownerships";

/** A conversation is a request until it is answered or accepted. The user's own agents are exempt. */
export function useIsMessageRequest(): (conversation: Conversation) => boolean {
  const { agents } = useSession();
  const settings = useAllSettings();
  const ownerships = useContactOwnerships();
  return useCallback(
    (conversation) => {
      const { agent, peer, last } = conversation;
      const own = agents.find(({ identity }) => identity.name === peer)?.identity;
      // Check the signer too: the name of an agent unlocked here may have moved to someone else's keys.
      const signer = lastIncomingMessage(conversation)?.signer ?? last.signer;
      if (own && (peer === agent || isOwnMessage(last) || allIdentityAddresses(own).includes(signer)))
        return false;
      return isMessageRequest(conversation, settings[agent], (position) =>
        findOwnerPair(ownerships, agent, peer, position),
      );
    },
    [agents, settings, ownerships],
  );
}

/** Accepts the names' owners as of `position`. Accepting a biome that the agent has left rejoins it. */
export async function acceptContacts(
  { settings }: UnlockedSession,
  agent: Agent,
  contacts: string[],
  position = LATEST_POSITION,
): Promise<void> {
  const reader = await getPinnedReader(agent.network);
  const found = await Promise.all(
    contacts.map(async (peer) => {
      const [own, other] = await readOwnershipPair(reader, agent.identity.name, peer);
      return { peer, id: other.published && ownerPairAt(own, other, position).id };
    }),
  );
  for (const { peer, id } of found) {
    void settings.change(agent, changeConsent(peer, "accepted", id));
    if (hasLeftBiome(settings.get(agent).state.settings, peer))
      void settings.change(agent, setBiomeLeft(peer, false));
  }
}

export function useConsentActions(agent: Agent) {
  const session = useSession();
  const change = useChangeSettings(agent);
  const { run, pending, error } = useAction((work: () => Promise<unknown>) => work());
  return {
    /** Blocks a contact. Without `consent`, it resets the contact to neither accepted nor blocked. */
    setConsent: (peer: string, consent?: "blocked") => change(changeConsent(peer, consent)),
    /** Accepts the names' owners as of `position`. For a request, pass the message that the user saw. */
    accept: (contacts: string[], position?: ChainPosition, onAccepted?: () => void) =>
      run(() => acceptContacts(session, agent, contacts, position).then(onAccepted)),
    accepting: pending,
    error,
  };
}
