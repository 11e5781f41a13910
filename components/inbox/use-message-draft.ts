import { useDraft } from "@/components/keys/use-draft";
import type { Agent } from "@/lib/client/agent";
import type { Letter } from "@/lib/client/send/letter";
import type { Message } from "@/lib/client/sync/items";

export type MessageDraft = {
  text: string;
  saved: boolean;
  replyTo: Message | undefined;
  /** The target thread: the one on screen, else the one it was started in, else that of `replyTo`. */
  thread: string | undefined;
  type(text: string): void;
  reply(message: Message | undefined): void;
  leaveThread(): void;
  /** Puts an unsent message back in the draft, with its thread and reply target. */
  restore(letter: Letter): void;
  discard(): void;
};

/** An explicit "no thread". Unlike `undefined`, it overrides the thread of `replyTo`. */
const OUTSIDE_THREADS = "";

/** The draft for one conversation. `shownThread` is the thread on the screen, if any. */
export function useMessageDraft(
  { identity }: Agent,
  peer: string,
  shownThread: string | undefined,
  byRoot: Map<string, Message>,
): MessageDraft {
  const [text = "", setText, saved] = useDraft(identity, `message ${peer}`);
  const [replyRoot, setReplyRoot] = useDraft(identity, `reply ${peer}`);
  const [begunIn, setBegunIn] = useDraft(identity, `thread ${peer}`);
  const replyTo = byRoot.get(replyRoot ?? "");
  return {
    text,
    saved,
    replyTo,
    thread: (shownThread ?? begunIn ?? replyTo?.envelope.thread) || undefined,
    type(typed) {
      setText(typed || undefined);
      if (shownThread && shownThread !== begunIn) setBegunIn(shownThread);
      if (!typed && !replyTo) setBegunIn(undefined);
    },
    reply(message) {
      setReplyRoot(message?.pointer.root);
      if (message || !text) setBegunIn(undefined);
    },
    leaveThread: () => setBegunIn(OUTSIDE_THREADS),
    restore({ text: restored, links }) {
      setText(text ? `${text}\n\n${restored}` : restored);
      setReplyRoot(links.replyTo);
      setBegunIn(links.thread ?? OUTSIDE_THREADS);
    },
    discard() {
      for (const set of [setText, setReplyRoot, setBegunIn]) set(undefined);
    },
  };
}
