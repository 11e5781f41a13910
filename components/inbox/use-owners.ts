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

/** The past and present owners of `names`. Refetched periodically and when `revision` changes. */
export function useOwners(names: string[], revision?: string): UseQueryResult<Owners> {
  const { network } = useDesk();
  const live = useMail(({ sync }) => sync.status === "live");
  return useQuery({
    queryKey: ["owners", names.toSorted(), revision],
    // An unreadable name is omitted, and is shown as if its owner had never changed.
    queryFn: async () => readOwnerships(await lookUp(network), names, () => {}),
    enabled: live && names.length > 0,
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    staleTime: REFRESH_MS,
  });
}

/** Covers contacts that the user has accepted or written to. Others are strangers whoever owns them. */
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
    // A new signer may mean a new owner, so refetch at once to show the message as a request.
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

/** Finds which name, if either, changed owner since a conversation began or its contact was accepted. */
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
