import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { lookUp } from "@/lib/client/chain-reader";
import { type Conversation, isOwn, lastIncoming } from "@/lib/client/conversations";
import { isAccepted } from "@/lib/client/settings/settings";
import type { Position } from "@/lib/network/logs";
import { readOwnerships } from "@/lib/network/ownership/read";
import { type Ownership, type Relationship, relationshipAt, tenureAt } from "@/lib/network/ownership/tenures";
import { useMail } from "./mail-context";

const REFRESH_MS = 15_000;

type Owners = Map<string, Ownership>;

/** The owners of `names`, past and present. They are read again at intervals, and whenever `revision` changes. */
export function useOwners(names: string[], revision?: string): UseQueryResult<Owners> {
  const { network } = useDesk();
  const live = useMail(({ sync }) => sync.status === "live");
  return useQuery({
    queryKey: ["owners", names.toSorted(), revision],
    // A name that cannot be read is left out, and shows as it would with no change of owner.
    queryFn: async () => readOwnerships(await lookUp(network), names, () => {}),
    enabled: live && names.length > 0,
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    staleTime: REFRESH_MS,
  });
}

/** The owners of the names that the user has accepted or written to. A stranger is one under any owner. */
export function useKnownOwners(): Owners | undefined {
  const conversations = useMail((mail) => mail.conversations);
  const settings = useAllSettings();
  const { names, revision } = useMemo(() => {
    const accepted = Object.entries(settings).flatMap(([agent, own]) =>
      Object.entries(own?.peers ?? {}).flatMap(([peer, standing]) =>
        standing === "accepted" ? [agent, peer] : [],
      ),
    );
    const known = conversations.filter(
      ({ agent, peer, biome, messages }) =>
        !biome && (settings[agent]?.peers[peer] === "accepted" || messages.some(isOwn)),
    );
    // A new owner's first message has a new signer, and must not wait for the interval to show as a request.
    const signers = known.map((conversation) => lastIncoming(conversation)?.signer);
    return {
      names: [...new Set([...accepted, ...known.flatMap(({ agent, peer }) => [agent, peer])])],
      revision: signers.sort().join(),
    };
  }, [conversations, settings]);
  return useOwners(names, revision).data;
}

export function relationshipIn(
  owners: Owners | undefined,
  agent: string,
  peer: string,
  position: Position,
): Relationship | undefined {
  const [own, other] = [owners?.get(agent), owners?.get(peer)];
  return own && other && relationshipAt(own, other, position);
}

/** Gives the name, if any, that has changed hands since a conversation began or its peer was accepted. */
export function useChangedHands(): (conversation: Conversation) => string | undefined {
  const owners = useKnownOwners();
  const settings = useAllSettings();
  return useCallback(
    ({ agent, peer, last, messages: [first = last] }) => {
      const [own, now] = [owners?.get(agent), relationshipIn(owners, agent, peer, last.pointer)];
      if (!own || !now) return undefined;
      const known = settings[agent];
      const lapsed = known?.peers[peer] === "accepted" && !isAccepted(known, peer, now);
      if (!lapsed && relationshipIn(owners, agent, peer, first.pointer)?.id === now.id) return undefined;
      return tenureAt(own, first.pointer).owner === tenureAt(own, last.pointer).owner ? peer : agent;
    },
    [owners, settings],
  );
}
