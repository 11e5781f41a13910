import { useEffect, useEffectEvent } from "react";
import { useBiomes } from "@/components/biomes/use-biomes";
import { useOwners } from "@/components/inbox/use-owners";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import type { Agent } from "@/lib/client/agent";
import { hasLeft, isAccepted } from "@/lib/client/settings/settings";
import { NOW, relationshipAt, tenureAt } from "@/lib/network/ownership/tenures";
import { endOfBlock } from "@/lib/network/record-history";

/** The names of the user's agents, and of the biomes that they own. */
export function useOwnNames(): string[] {
  const agents = useDesk().agents.map(({ identity }) => identity.name);
  const biomes = useBiomes().filter(({ current }) => current && agents.includes(current.document.ownerEns));
  return [...agents, ...biomes.map(({ name }) => name)];
}

/** Accepts the user's own names in each agent's settings, as its runner cannot tell them from the chain. */
export function AcceptOwn() {
  const { agents } = useDesk();
  const biomes = useBiomes();
  const settings = useAllSettings();
  const ownNames = useOwnNames();
  const owners = useOwners(ownNames).data;
  // Check the address, because an agent stays unlocked for a while after its name moves to other keys.
  const held = agents.flatMap(({ identity: { name, address } }) =>
    owners?.get(name)?.address?.toLowerCase() === address.toLowerCase() ? name : [],
  );
  // A biome is the user's only if its ENS owner is unchanged since the user's agent signed its document.
  const own = [
    ...held.map((name) => ({ name, at: NOW })),
    ...biomes.flatMap(({ name, current }) =>
      current && held.includes(current.document.ownerEns)
        ? { name, at: endOfBlock(current.position.block) }
        : [],
    ),
  ];
  return agents.map((agent) => {
    const { name, privateKey } = agent.identity;
    const known = settings[name];
    if (!known || !privateKey || !held.includes(name)) return null;
    const missing = own.flatMap(({ name: peer, at }): Acceptance[] => {
      const [ours, theirs] = [owners?.get(name), owners?.get(peer)];
      const isRefused = known.peers[peer] === "blocked" || hasLeft(known, peer);
      if (peer === name || isRefused || !ours || !theirs?.published) return [];
      const relationship = relationshipAt(ours, theirs, NOW);
      const unchanged = tenureAt(theirs, at) === tenureAt(theirs, NOW);
      return unchanged && !isAccepted(known, peer, relationship) ? [[peer, relationship.id]] : [];
    });
    return missing.length > 0 && <Accepting key={`${name} ${missing}`} agent={agent} missing={missing} />;
  });
}

type Acceptance = [peer: string, relationshipId: string];

function Accepting({ agent, missing }: { agent: Agent; missing: Acceptance[] }) {
  const change = useChangeSettings(agent);
  const accept = useEffectEvent(() => {
    for (const [peer, relationshipId] of missing) change({ type: "accept-own", peer, relationshipId });
  });
  useEffect(() => {
    accept();
  }, []);
  return null;
}
