import { createContext, use, useMemo } from "react";
import { useTurnsBySubject } from "@/components/activity/use-turns";
import { splitTurnId, subjectOf, type Turn } from "@/lib/client/activity/turn";
import type { InboxMessage } from "@/lib/client/sync/items";

/** Older messages show no state. Activity has their turns. */
const MAX_MESSAGES = 100;

export type ConversationTurns = {
  /** Each own agent's latest turn for a message. It is `undefined` until that has loaded. */
  of(message: InboxMessage): Turn[] | undefined;
  /** The turns whose state shows below a message: their agent's last reply, or else the question. */
  below(message: InboxMessage): Turn[];
  last?: InboxMessage;
};

export const ConversationTurnsContext = createContext<ConversationTurns>({
  of: () => undefined,
  below: () => [],
});

export const useConversationTurns = (): ConversationTurns => use(ConversationTurnsContext);

export function useLoadConversationTurns(messages: InboxMessage[]): ConversationTurns {
  const recent = useMemo(() => messages.slice(-MAX_MESSAGES), [messages]);
  const { data } = useTurnsBySubject(recent.map(({ pointer }) => subjectOf(pointer.root)));
  return useMemo(() => {
    const inOrder = data?.toSorted((a, b) => splitTurnId(a.id).number - splitTurnId(b.id).number);
    const latest = [...new Map(inOrder?.map((turn) => [splitTurnId(turn.id).firstId, turn])).values()];
    const anchors = latest.map(({ id, agent }) =>
      recent.findLast(({ pointer, envelope }) =>
        [pointer.root, envelope.from === agent && envelope.replyTo].some(
          (root) => root && subjectOf(root) === subjectOf(id),
        ),
      ),
    );
    return {
      of: ({ pointer }) => data && latest.filter(({ id }) => subjectOf(id) === subjectOf(pointer.root)),
      below: (message) => latest.filter((_, index) => anchors[index] === message),
      last: recent.at(-1),
    };
  }, [data, recent]);
}
