import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import {
  type Conversation,
  isOwnMessage,
  lastIncomingMessage,
} from "@/lib/client/conversations/conversations";
import { isAccepted } from "@/lib/client/settings/settings";
import {
  type NameOwnership,
  type OwnerPair,
  ownerPairAt,
  ownershipPeriodAt,
} from "@/lib/network/ens/ownership/periods";
import { readOwnerships } from "@/lib/network/ens/ownership/read-ownership";
import type { ChainPosition } from "@/lib/network/rpc/logs";
import { useAllSettings } from "../settings/use-settings";
import { useSession } from "../unlocked-session";
import { useMailState } from "./mail-context";

const REFRESH_MS = 15_000;

type OwnershipsByName = Map<string, NameOwnership>;

/** The past and present owners of `names`. Refetched periodically and when `revision` changes. */
export function useOwnerships(names: string[], revision?: string): UseQueryResult<OwnershipsByName> {
  const { network } = useSession();
  const live = useMailState(({ sync }) => sync.status === "live");
  return useQuery({
    queryKey: ["owners", names.toSorted(), revision],
    // An unreadable name is omitted, and is shown as if its owner had never changed.
    queryFn: async () => readOwnerships(await getPinnedReader(network), names, () => {}),
    enabled: live && names.length > 0,
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    staleTime: REFRESH_MS,
  });
}

/** Covers contacts that the user has accepted or written to. Others are strangers whoever owns them. */
export function useContactOwnerships(): OwnershipsByName | undefined {
  const conversations = useMailState((mail) => mail.conversations);
  const settings = useAllSettings();
  const { names, revision } = useMemo(() => {
    const accepted = Object.entries(settings).flatMap(([agent, own]) =>
      Object.entries(own?.peers ?? {}).flatMap(([peer, consent]) =>
        consent === "accepted" ? [agent, peer] : [],
      ),
    );
    const known = conversations.filter(
      ({ agent, peer, biome, messages }) =>
        !biome && (settings[agent]?.peers[peer] === "accepted" || messages.some(isOwnMessage)),
    );
    // A new signer may mean a new owner, so refetch at once to show the message as a request.
    const signers = known.map((conversation) => lastIncomingMessage(conversation)?.signer);
    return {
      names: [...new Set([...accepted, ...known.flatMap(({ agent, peer }) => [agent, peer])])],
      revision: signers.sort().join(),
    };
  }, [conversations, settings]);
  return useOwnerships(names, revision).data;
}

export function findOwnerPair(
  ownerships: OwnershipsByName | undefined,
  agent: string,
  peer: string,
  position: ChainPosition,
): OwnerPair | undefined {
  const [own, other] = [ownerships?.get(agent), ownerships?.get(peer)];
  return own && other && ownerPairAt(own, other, position);
}

/** Finds which name, if either, changed owner since a conversation began or its contact was accepted. */
export function useFindTransferredName(): (conversation: Conversation) => string | undefined {
  const ownerships = useContactOwnerships();
  const settings = useAllSettings();
  return useCallback(
    ({ agent, peer, last, messages: [first = last] }) => {
      const [own, now] = [ownerships?.get(agent), findOwnerPair(ownerships, agent, peer, last.pointer)];
      if (!own || !now) return undefined;
      const known = settings[agent];
      const acceptanceExpired = known?.peers[peer] === "accepted" && !isAccepted(known, peer, now);
      if (!acceptanceExpired && findOwnerPair(ownerships, agent, peer, first.pointer)?.id === now.id)
        return undefined;
      return ownershipPeriodAt(own, first.pointer).owner === ownershipPeriodAt(own, last.pointer).owner
        ? peer
        : agent;
    },
    [ownerships, settings],
  );
}
