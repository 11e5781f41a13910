import clsx from "clsx";
import { Check, Code, Forward, History, Info, Paperclip, Pin, Reply } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ComponentProps, type ReactNode, useState } from "react";
import { StatusBadge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { paths } from "@/components/ui/routing/paths";
import { exactTextLabel, mayContainMarkup } from "@/components/ui/text/message-body";
import { RelativeTime } from "@/components/ui/time";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { textWithoutFiles } from "@/lib/client/requests/body";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { Root } from "@/lib/protocol/root";
import { MessageBubble } from "./message-bubble";

export type MessageActions = {
  onReply(message: InboxMessage): void;
  onForward(message: InboxMessage): void;
  onDetails(message: InboxMessage): void;
  onPin(message: InboxMessage): void;
  onContext(root: Root): void;
  onThread(thread: string): void;
};

type Props = MessageActions & {
  message: InboxMessage;
  quote: ReactNode;
  showThread: boolean;
  marked: boolean;
  pinned: boolean;
  search: string | undefined;
};

export function MessageRow({ message, quote, showThread, marked, pinned, search, ...actions }: Props) {
  const { onReply, onForward, onDetails, onPin, onContext, onThread } = actions;
  const router = useRouter();
  const { envelope, pointer, text, confirmed } = message;
  const { from, thread, context } = envelope;
  const own = isOwnMessage(message);
  const [exact, setExact] = useState(false);
  const openHistory = () => router.push(paths.history(message.reader, pointer.root));
  return (
    <MessageBubble
      body={text}
      {...{ from, own, quote, marked, exact, search }}
      showSender={message.biome !== undefined && !own}
    >
      {context && (
        <Button size="small" icon={Paperclip} className="mt-0.5" onClick={() => onContext(context)}>
          Pinned context
        </Button>
      )}
      <footer
        className={clsx(
          "flex min-h-6 max-w-full items-center gap-x-2 px-1 text-muted text-xs",
          own ? "flex-wrap-reverse justify-end" : "flex-wrap",
        )}
      >
        <span className="flex min-w-0 flex-wrap items-center gap-x-2">
          <RelativeTime seconds={pointer.time} className="shrink-0" />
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
          {!confirmed && <StatusBadge tone="warn">Checked against today’s records</StatusBadge>}
        </span>
        <span
          className={clsx(
            "flex group-focus-within:opacity-100 group-hover:opacity-100",
            !pinned && !exact && "pointer-fine:opacity-0",
            own && "order-first",
          )}
        >
          <Action icon={Reply} label="Reply" onClick={() => onReply(message)} />
          <Action icon={Forward} label="Forward" onClick={() => onForward(message)} />
          <Action
            icon={Pin}
            active={pinned}
            label={pinned ? "Unpin" : "Pin"}
            onClick={() => onPin(message)}
          />
          <Action icon={History} label="History" onClick={openHistory} />
          {mayContainMarkup(textWithoutFiles(message)) && (
            <Action
              icon={Code}
              active={exact}
              label={exactTextLabel(exact)}
              onClick={() => setExact(!exact)}
            />
          )}
          <Action icon={Info} label="Details" onClick={() => onDetails(message)} />
        </span>
      </footer>
    </MessageBubble>
  );
}

function Action({ active, ...button }: ComponentProps<typeof IconButton> & { active?: boolean }) {
  return (
    <IconButton size="small" className={clsx(active && "bg-accent-soft text-accent-ink!")} {...button} />
  );
}
