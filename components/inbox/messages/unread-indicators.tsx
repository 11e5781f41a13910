import { ArrowDown, ArrowUp, type LucideIcon } from "lucide-react";
import { Button } from "@/components/ui/button";
import { useDebounced } from "@/components/ui/hooks/use-debounced";
import { formatCount } from "@/components/ui/name";
import type { InboxMessage } from "@/lib/client/sync/items";

type Props = {
  /** The unread messages above and below the viewport. */
  above: InboxMessage[];
  below: InboxMessage[];
  onShow(message: InboxMessage): void;
  onRead(messages: InboxMessage[]): void;
};

const OVERLAY_CLASS = "pointer-events-none absolute inset-x-0 flex justify-center gap-2 px-4";
const BUTTON_CLASS = "pointer-events-auto rounded-full! shadow-float pointer-coarse:h-11 pointer-coarse:px-4";

/** Floating buttons that count the unread messages outside the viewport, and scroll to them. */
export function UnreadIndicators({ above, below, onShow, onRead }: Props) {
  // Debounced, because a new message is out of view for a frame before the list scrolls to it.
  const [hasAbove, hasBelow] = [useDebounced(above.length > 0), useDebounced(below.length > 0)];
  const [[firstAbove], [firstBelow]] = [above, below];
  const jumpButton = (icon: LucideIcon, to: InboxMessage, label: string) => (
    <Button size="small" variant="primary" icon={icon} className={BUTTON_CLASS} onClick={() => onShow(to)}>
      {label}
    </Button>
  );
  return (
    <>
      {hasAbove && firstAbove && (
        <div className={`${OVERLAY_CLASS} top-2`}>
          {jumpButton(ArrowUp, firstAbove, `${formatCount(above.length, "new message")} above`)}
          <Button size="small" className={BUTTON_CLASS} onClick={() => onRead(above)}>
            Mark as read
          </Button>
        </div>
      )}
      {hasBelow && firstBelow && (
        <div className={`${OVERLAY_CLASS} bottom-2`}>
          {jumpButton(ArrowDown, firstBelow, formatCount(below.length, "new message"))}
        </div>
      )}
    </>
  );
}
