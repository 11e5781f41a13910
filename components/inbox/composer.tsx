import { ArrowUp, Reply, X } from "lucide-react";
import { type ClipboardEvent, type KeyboardEvent, type ReactNode, type Ref, useState } from "react";
import { Cost } from "@/components/chain/cost";
import { previewOf } from "@/components/text/body";
import { IconButton } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import type { Message } from "@/lib/client/sync/items";
import { assertTextFits } from "@/lib/protocol/limits";

type Props = {
  ref: Ref<HTMLTextAreaElement>;
  placeholder: string;
  text: string;
  replyTo: Message | undefined;
  /** What goes with the message, above its text. */
  children: ReactNode;
  onChange(text: string): void;
  onCancelReply(): void;
  /** If it throws, the text stays and the cause is shown. */
  onSend(text: string): void;
};

const isTouch = (): boolean => window.matchMedia("(pointer: coarse)").matches;

export function Composer({
  ref,
  placeholder,
  text,
  replyTo,
  children,
  onChange,
  onCancelReply,
  onSend,
}: Props) {
  const [error, setError] = useState<unknown>();
  const blank = text.trim() === "";

  function send(): void {
    if (blank) return;
    try {
      assertTextFits(text);
      onSend(text.trimEnd());
      setError(undefined);
    } catch (cause) {
      setError(cause);
    }
  }

  // A browser can take minutes to lay out that much text, so it is refused before it gets in.
  function onPaste(event: ClipboardEvent): void {
    try {
      assertTextFits(event.clipboardData.getData("text"));
    } catch (cause) {
      event.preventDefault();
      setError(cause);
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape") onCancelReply();
    // A phone's keyboard has no Shift-Enter, and an input method uses Enter to pick a word.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || isTouch()) return;
    event.preventDefault();
    send();
  }

  return (
    <div className="mx-auto w-full max-w-3xl shrink-0 space-y-2 px-4 pt-1 pb-4">
      <ErrorNotice error={error} />
      <div className="rounded-2xl border border-line-strong bg-raised shadow-xs has-[textarea:focus]:border-accent has-[textarea:focus]:ring-1 has-[textarea:focus]:ring-accent">
        {children}
        {replyTo && (
          <div className="flex items-center gap-2 border-b py-1.5 pr-3 pl-3.5 text-[13px] text-muted">
            <Reply aria-hidden className="size-3.5 shrink-0" />
            <span className="flex-1 truncate">
              Replying to {replyTo.envelope.from}: {previewOf(replyTo.text)}
            </span>
            <IconButton size="small" icon={X} label="Cancel the reply" onClick={onCancelReply} />
          </div>
        )}
        <div className="flex items-end gap-2 p-2 pl-3.5">
          <textarea
            ref={ref}
            aria-label="Message"
            placeholder={placeholder}
            rows={1}
            dir="auto"
            // biome-ignore lint/a11y/noAutofocus: writing is what a conversation is opened for
            autoFocus={!isTouch()}
            value={text}
            onChange={(event) => onChange(event.target.value)}
            onKeyDown={onKeyDown}
            onPaste={onPaste}
            className="field-sizing-content max-h-56 min-w-0 flex-1 resize-none self-center text-base outline-none placeholder:truncate placeholder:text-muted sm:text-sm"
          />
          <IconButton look="primary" icon={ArrowUp} label="Send" disabled={blank} onClick={send} />
        </div>
      </div>
      <Cost work={{ messages: 1 }} className="px-1 text-right" />
    </div>
  );
}
