import { ArrowDown, ArrowUp } from "lucide-react";
import { Button } from "@/components/ui/button";
import { counted } from "@/components/ui/name";
import { useDebounced } from "@/components/ui/use-debounced";
import type { Message } from "@/lib/client/sync/items";

type Props = {
  /** The unread messages above and below the viewport. */
  above: Message[];
  below: Message[];
  onShow(message: Message): void;
  onRead(messages: Message[]): void;
};

const PLACE = "pointer-events-none absolute inset-x-0 flex justify-center gap-2 px-4";
const SIGN = "pointer-events-auto rounded-full! shadow-float pointer-coarse:h-11 pointer-coarse:px-4";

/** Floating buttons that count the unread messages outside the viewport, and scroll to them. */
export function UnreadSigns({ above, below, onShow, onRead }: Props) {
  // Debounced, because a new message is out of view for a frame before the list scrolls to it.
  const [hasAbove, hasBelow] = [useDebounced(above.length > 0), useDebounced(below.length > 0)];
  const [[firstAbove], [firstBelow]] = [above, below];
  return (
    <>
      {hasAbove && firstAbove && (
        <div className={`${PLACE} top-2`}>
          <Button
            size="small"
            look="primary"
            icon={ArrowUp}
            className={SIGN}
            onClick={() => onShow(firstAbove)}
          >
            {counted(above.length, "new message")} above
          </Button>
          <Button size="small" className={SIGN} onClick={() => onRead(above)}>
            Mark as read
          </Button>
        </div>
      )}
      {hasBelow && firstBelow && (
        <div className={`${PLACE} bottom-2`}>
          <Button
            size="small"
            look="primary"
            icon={ArrowDown}
            className={SIGN}
            onClick={() => onShow(firstBelow)}
          >
            {counted(below.length, "new message")}
          </Button>
        </div>
      )}
    </>
  );
}
