import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";
import { MessageFiles } from "@/components/files/message-files";
import { Avatar } from "@/components/ui/avatar";
import { formatPreview } from "@/components/ui/text/body";
import { FormattedBody } from "@/components/ui/text/message-body";
import type { InboxMessage } from "@/lib/client/sync/items";

/** On a phone, every button and link inside is at least 44 px each way. */
export const TOUCH_TARGET_CLASS =
  "pointer-coarse:[&_:is(button,a)]:min-h-11 pointer-coarse:[&_:is(button,a)]:min-w-11 max-sm:[&_:is(button,a)]:min-h-11 max-sm:[&_:is(button,a)]:min-w-11";

type Props = ComponentProps<typeof FormattedBody> & {
  from: string;
  own: boolean;
  showSender?: boolean;
  /** Highlights the message that the URL links to. */
  marked?: boolean;
  isUnsent?: boolean;
  quote: ReactNode;
  /** Shown below the bubble. */
  children: ReactNode;
};

export function MessageBubble({ from, own, showSender, marked, isUnsent, quote, children, ...body }: Props) {
  return (
    <article
      aria-label={`From ${from}`}
      aria-current={marked || undefined}
      className={clsx(
        "group mx-auto flex max-w-3xl flex-col gap-0.5 px-4 py-1",
        own ? "items-end" : "items-start",
      )}
    >
      {showSender && (
        <span className="mb-0.5 flex max-w-full items-center gap-1.5 font-medium text-xs">
          <Avatar name={from} size="small" />
          <span className="truncate">{from}</span>
        </span>
      )}
      <div
        className={clsx(
          "max-w-[88%] space-y-1.5 overflow-hidden rounded-2xl px-3.5 py-2 sm:max-w-[78%]",
          own ? "rounded-br-md bg-accent-soft" : "rounded-bl-md bg-wash",
          marked && "ring-2 ring-accent",
        )}
      >
        {quote}
        <FormattedBody
          {...body}
          files={<MessageFiles text={body.body} isUnsent={isUnsent} className="w-72 max-w-full" />}
        />
      </div>
      <div className={clsx("contents", TOUCH_TARGET_CLASS)}>{children}</div>
    </article>
  );
}

const QUOTE_CLASS = "block w-full truncate border-accent border-l-2 pl-2 text-left text-[13px] text-muted";

type ReplyQuoteProps = { message: InboxMessage | undefined; onShow(message: InboxMessage): void };

export function ReplyQuote({ message, onShow }: ReplyQuoteProps) {
  if (!message) return <p className={QUOTE_CLASS}>Answers a message that is not in this conversation</p>;
  return (
    <button type="button" className={clsx(QUOTE_CLASS, "hover:text-ink")} onClick={() => onShow(message)}>
      <span className="sr-only">In reply to </span>
      <span className="font-medium">{message.envelope.from}</span> {formatPreview(message.text)}
    </button>
  );
}
