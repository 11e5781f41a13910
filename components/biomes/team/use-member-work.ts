import {
  useRequestIndex,
  useRoundStatuses,
  useWaitingStates,
  type WaitingState,
} from "@/components/inbox/rounds/use-rounds";
import { useReadableConversations } from "@/components/session/mail/mail-context";
import type { BiomeHistory } from "@/lib/client/biomes/history";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BiomeDocument } from "@/lib/protocol/biome";

const NO_POSTS: InboxMessage[] = [];

/** The members that an open round is waiting for, each with what it is doing. */
export function useMemberWork(
  history: BiomeHistory,
  document: BiomeDocument,
  reader: string | undefined,
): Map<string, WaitingState> {
  const feed = useReadableConversations().find(
    ({ agent, peer, biome }) => biome && agent === reader && peer === history.name,
  );
  const { requests } = useRequestIndex(feed?.messages ?? NO_POSTS, history) ?? {};
  const open = [...(requests?.values() ?? [])].filter(
    ({ round, answer, cancel }) => round && !answer && !cancel,
  );
  const stateOf = useWaitingStates();
  const awaited = useRoundStatuses(open, document).flatMap(({ phase, members }, index) => [
    ...members.flatMap(({ name, state }) => (state === "waiting" ? name : [])),
    ...(phase === "leading" ? [open[index]?.answerer ?? ""] : []),
  ]);
  return new Map(awaited.map((name) => [name, stateOf(name)]));
}
