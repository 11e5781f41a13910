import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy";
import { TOUCH_TARGET_CLASS } from "../messages/message-bubble";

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
