import { useDraft, useTextDraft } from "@/components/session/hooks/use-draft";
import type { Agent } from "@/lib/client/agent";
import type { OutgoingMessage } from "@/lib/client/outbox/outgoing-message";
import type { InboxMessage } from "@/lib/client/sync/items";

export type MessageDraft = ReturnType<typeof useMessageDraft>;

/** An explicit "no thread". Unlike `undefined`, it overrides the thread of `replyTo`. */
const NO_THREAD = "";

/** The draft for one conversation. `shownThread` is the thread on the screen, if any. */
export function useMessageDraft(
  { identity }: Agent,
  contact: string,
  shownThread: string | undefined,
  byRoot: Map<string, InboxMessage>,
) {
  const [text, setText, saved] = useTextDraft(identity, `message ${contact}`);
  const [replyRoot, setReplyRoot] = useDraft(identity, `reply ${contact}`);
  const [draftThread, setDraftThread] = useDraft(identity, `thread ${contact}`);
  const replyTo = byRoot.get(replyRoot ?? "");
  return {
    text,
    saved,
    replyTo,
    /** The target thread: the one on screen, else the one it was started in, else that of `replyTo`. */
    thread: (shownThread ?? draftThread ?? replyTo?.envelope.thread) || undefined,
    setText(typed: string): void {
      setText(typed);
      if (shownThread && shownThread !== draftThread) setDraftThread(shownThread);
      if (!typed && !replyTo) setDraftThread(undefined);
    },
    setReplyTo(message: InboxMessage | undefined): void {
      setReplyRoot(message?.pointer.root);
      if (message || !text) setDraftThread(undefined);
    },
    leaveThread: () => setDraftThread(NO_THREAD),
    /** Puts an unsent message back in the draft, with its thread and reply target. */
    restore({ text: restored, links }: OutgoingMessage): void {
      setText([text, restored].filter(Boolean).join("\n\n"));
      setReplyRoot(links.replyTo);
      setDraftThread(links.thread ?? NO_THREAD);
    },
    discard() {
      setText("");
      for (const set of [setReplyRoot, setDraftThread]) set(undefined);
    },
  };
}
