import { ArrowUp, Hash, Reply, X } from "lucide-react";
import { type ClipboardEvent, type KeyboardEvent, type ReactNode, type Ref, useState } from "react";
import { AttachButton, AttachmentTray } from "@/components/files/attachment-tray";
import { UploadEstimate } from "@/components/files/upload-estimate";
import type { Attachments } from "@/components/files/use-attachments";
import { CostEstimate } from "@/components/records/cost-estimate";
import { Button, IconButton } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { formatPreview } from "@/components/ui/text/body";
import type { Agent } from "@/lib/client/agent";
import { assertTextSize } from "@/lib/protocol/limits";
import { TOUCH_TARGET_CLASS } from "../messages/message-bubble";
import { useMentionCompletion } from "./mention-completion";
import type { MessageDraft } from "./use-message-draft";

type Props = {
  ref: Ref<HTMLTextAreaElement>;
  agent: Agent;
  contact: string;
  autoFocus: boolean;
  draft: MessageDraft;
  attachments: Attachments;
  /** The thread on the screen, which may not be the one that the draft goes to. */
  shownThread: string | undefined;
  /** The names that `@` completes. */
  mentionable: string[];
  /** Shown below the text box. */
  hint?: ReactNode;
  /** Pinned messages and options, shown above the text box. */
  children: ReactNode;

  onCancelReply(): void;

  /** If this throws, the text is kept and the error is shown. */
  onSend(text: string): Promise<void>;
};

const CONTEXT_ROW_CLASS =
  "flex items-center gap-2 border-b py-1.5 pointer-coarse:py-0 pr-3 pointer-coarse:pr-2 pl-3.5 text-[13px] text-muted";

const isTouch = (): boolean => window.matchMedia("(pointer: coarse)").matches;

export function Composer({
  ref,
  agent,
  contact,
  autoFocus,
  draft,
  attachments,
  shownThread,
  mentionable,
  hint,
  children,
  onCancelReply,
  onSend,
}: Props) {
  const { text, saved, replyTo, thread } = draft;
  const [pasteError, setPasteError] = useState<unknown>();
  const mentions = useMentionCompletion(text, draft.setText, mentionable);
  const blank = text.trim() === "";
  const hasNothing = blank && attachments.files.length === 0;
  const send = useAction(async () => {
    setPasteError(undefined);
    if (hasNothing) return;
    assertTextSize(text);
    await onSend(text.trimEnd());
  });

  // Reject an oversized paste up front, because a browser can take minutes to lay it out.
  function onPaste(event: ClipboardEvent): void {
    try {
      assertTextSize(event.clipboardData.getData("text"));
    } catch (cause) {
      event.preventDefault();
      setPasteError(cause);
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    // An input method uses Enter to pick a word, and Escape to drop it.
    if (event.nativeEvent.isComposing || mentions.handleKey(event)) return;
    if (event.key === "Escape") onCancelReply();
    // A phone's keyboard has no Shift-Enter.
    if (event.key !== "Enter" || event.shiftKey || isTouch()) return;
    event.preventDefault();
    send.run();
  }

  return (
    <div className={`mx-auto w-full max-w-3xl shrink-0 space-y-2 px-4 pt-1 pb-4 ${TOUCH_TARGET_CLASS}`}>
      <ErrorNotice error={pasteError ?? send.error} />
      {!saved && !blank && (
        <Notice tone="warn">This browser cannot store the draft, so keep this tab open.</Notice>
      )}
      <div className="relative rounded-2xl border border-line-strong bg-raised shadow-xs has-[textarea:focus]:border-accent has-[textarea:focus]:ring-1 has-[textarea:focus]:ring-accent">
        {mentions.list}
        {children}
        {thread && !shownThread && (
          <div className={CONTEXT_ROW_CLASS}>
            <Hash aria-hidden className="size-3.5 shrink-0" />
            <span className="flex-1 truncate">In the thread {thread.slice(0, 100)}</span>
            <IconButton size="small" icon={X} label="Write outside the thread" onClick={draft.leaveThread} />
          </div>
        )}
        {replyTo && (
          <div className={CONTEXT_ROW_CLASS}>
            <Reply aria-hidden className="size-3.5 shrink-0" />
            <span className="flex-1 truncate">
              Replying to {replyTo.envelope.from}: {formatPreview(replyTo.text)}
            </span>
            <IconButton size="small" icon={X} label="Cancel the reply" onClick={onCancelReply} />
          </div>
        )}
        <AttachmentTray attachments={attachments} className="border-b p-2" />
        <div className="flex items-end gap-1.5 p-2">
          <AttachButton attachments={attachments} />
          <textarea
            ref={ref}
            aria-label="Message"
            placeholder={thread ? `Message ${contact} in #${thread}` : `Message ${contact}`}
            rows={1}
            dir="auto"
            // biome-ignore lint/a11y/noAutofocus: users open a conversation to write in it
            autoFocus={autoFocus && !isTouch()}
            readOnly={Boolean(attachments.work)}
            value={text}
            onChange={(event) => draft.setText(event.target.value)}
            onKeyDown={onKeyDown}
            onPaste={onPaste}
            {...mentions.inputProps}
            className="field-sizing-content max-h-56 min-w-0 flex-1 resize-none self-center text-base outline-none placeholder:truncate placeholder:text-muted sm:text-sm"
          />
          <IconButton
            variant="primary"
            icon={ArrowUp}
            label="Send"
            disabled={hasNothing || Boolean(attachments.work)}
            onClick={() => send.run()}
          />
        </div>
      </div>
      {hint}
      <UploadEstimate agent={agent} files={attachments.files} className="px-1 text-right" />
      <CostEstimate work={{ messages: 1 }} className="px-1 text-right" />
    </div>
  );
}

/** Shows a draft that can no longer be sent, as when the agent has been removed from a biome. */
export function UnsentDraft({ text, onDiscard }: { text: string; onDiscard(): void }) {
  return (
    <section
      aria-label="Unsent draft"
      className={`mx-auto w-full max-w-3xl shrink-0 px-4 pb-4 ${TOUCH_TARGET_CLASS}`}
    >
      <div className="rounded-2xl border">
        <div className="flex items-center gap-2 border-b py-1.5 pr-2 pl-3.5 text-[13px] text-muted">
          <span className="flex-1">This draft was not sent. It is kept on this device.</span>
          <CopyButton text={text} what="draft" />
          <Button size="small" onClick={onDiscard}>
            Discard
          </Button>
        </div>
        <textarea
          readOnly
          aria-label="Unsent text"
          dir="auto"
          value={text}
          className="field-sizing-content block max-h-40 w-full resize-none rounded-b-2xl px-3.5 py-2.5 text-base sm:text-sm"
        />
      </div>
    </section>
  );
}
