import clsx from "clsx";
import { Check, Forward, Info, Reply, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { IconButton } from "@/components/ui/button";
import { Time } from "@/components/ui/time";
import { isOwn } from "@/lib/client/conversations";
import type { Message } from "@/lib/client/sync/items";
import { Bubble } from "./bubble";

export type MessageActions = {
  onReply(message: Message): void;
  onForward(message: Message): void;
  onDetails(message: Message): void;
  onThread(thread: string): void;
};

type Props = MessageActions & { message: Message; quote: ReactNode; showThread: boolean };

export function MessageRow({ message, quote, showThread, onReply, onForward, onDetails, onThread }: Props) {
  const { envelope, pointer, text, confirmed } = message;
  const { from, thread } = envelope;
  const own = isOwn(message);
  return (
    <Bubble {...{ from, own, text, quote }} named={message.biome !== undefined && !own}>
      <footer className="flex h-6 max-w-full items-center gap-2 px-1 text-muted text-xs">
        <Time seconds={pointer.time} className="shrink-0" />
        {own && (
          <span className="flex items-center gap-0.5">
            <Check aria-hidden className="size-3" />
            Sent
          </span>
        )}
        {showThread && thread && (
          <button
            type="button"
            className="max-w-40 truncate rounded text-accent-ink hover:underline"
            onClick={() => onThread(thread)}
          >
            #{thread.slice(0, 100)}
          </button>
        )}
        {!confirmed && (
          <Badge tone="warn" icon={TriangleAlert}>
            Checked against today’s records
          </Badge>
        )}
        <span
          className={clsx(
            "flex pointer-fine:opacity-0 group-focus-within:opacity-100 group-hover:opacity-100",
            own && "order-first",
          )}
        >
          <IconButton size="small" icon={Reply} label="Reply" onClick={() => onReply(message)} />
          <IconButton size="small" icon={Forward} label="Forward" onClick={() => onForward(message)} />
          <IconButton size="small" icon={Info} label="Details" onClick={() => onDetails(message)} />
        </span>
      </footer>
    </Bubble>
  );
}
