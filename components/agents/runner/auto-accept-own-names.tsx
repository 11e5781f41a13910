import { useEffect, useEffectEvent } from "react";
import { useBiomes } from "@/components/session/biomes/use-biomes";
import { useOwnerships } from "@/components/session/mail/use-ownerships";
import { useAllSettings, useChangeSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import type { Agent } from "@/lib/client/agent";
import { hasLeftBiome, isAccepted } from "@/lib/client/settings/settings";
import { endOfBlock } from "@/lib/network/ens/history/record-history";
import { LATEST_POSITION, ownerPairAt, ownershipPeriodAt } from "@/lib/network/ens/ownership/periods";

/** The names of the user's agents, and of the biomes that they own. */
export function useOwnAgentAndBiomeNames(): string[] {
  const agents = useSession().agentNames;
  const biomes = useBiomes().filter(({ current }) => current && agents.includes(current.document.ownerEns));
  return [...agents, ...biomes.map(({ name }) => name)];
}

/** Accepts the user's own names in each agent's settings, as its runner cannot tell them from the chain. */
export function AutoAcceptOwnNames() {
  const { agents } = useSession();
  const biomes = useBiomes();
  const settings = useAllSettings();
  const ownNames = useOwnAgentAndBiomeNames();
  const owners = useOwnerships(ownNames).data;
  // Check the address, because an agent stays unlocked for a while after its name moves to other keys.
  const controlled = agents.flatMap(({ identity: { name, address } }) =>
    owners?.get(name)?.address?.toLowerCase() === address.toLowerCase() ? name : [],
  );
  // A biome is the user's only if its ENS owner is unchanged since the user's agent signed its document.
  const own = [
    ...controlled.map((name) => ({ name, at: LATEST_POSITION })),
    ...biomes.flatMap(({ name, current }) =>
      current && controlled.includes(current.document.ownerEns)
        ? { name, at: endOfBlock(current.position.block) }
        : [],
    ),
  ];
  return agents.map((agent) => {
    const { name, privateKey } = agent.identity;
    const agentSettings = settings[name];
    if (!agentSettings || !privateKey || !controlled.includes(name)) return null;
    const missing = own.flatMap(({ name: peer, at }): Acceptance[] => {
      const [agentOwnership, contactOwnership] = [owners?.get(name), owners?.get(peer)];
      const isExcluded = agentSettings.peers[peer] === "blocked" || hasLeftBiome(agentSettings, peer);
      if (peer === name || isExcluded || !agentOwnership || !contactOwnership?.published) return [];
      const relationship = ownerPairAt(agentOwnership, contactOwnership, LATEST_POSITION);
      const hasSameOwner =
        ownershipPeriodAt(contactOwnership, at) === ownershipPeriodAt(contactOwnership, LATEST_POSITION);
      return hasSameOwner && !isAccepted(agentSettings, peer, relationship) ? [[peer, relationship.id]] : [];
    });
    return (
      missing.length > 0 && <AcceptNamesEffect key={`${name} ${missing}`} agent={agent} missing={missing} />
    );
  });
}

type Acceptance = [peer: string, relationshipId: string];

function AcceptNamesEffect({ agent, missing }: { agent: Agent; missing: Acceptance[] }) {
  const change = useChangeSettings(agent);
  const accept = useEffectEvent(() => {
    for (const [peer, relationshipId] of missing) change({ type: "accept-own", peer, relationshipId });
  });
  useEffect(() => accept(), []);
  return null;
}
