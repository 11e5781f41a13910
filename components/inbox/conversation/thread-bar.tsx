import clsx from "clsx";
import { Plus } from "lucide-react";
import { useId } from "react";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { UnreadCount } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { listThreads } from "@/lib/client/conversations/conversations";
import type { InboxMessage } from "@/lib/client/sync/items";
import { isRequestThread } from "@/lib/protocol/request";

const MAX_THREADS = 30;

type Props = {
  messages: InboxMessage[];
  unread: InboxMessage[];
  current: string | undefined;
  onSelect(thread: string | undefined): void;
};

export function ThreadBar({ messages, unread, current, onSelect }: Props) {
  const dialog = (close: () => void) => <NewThreadDialog onStart={onSelect} onClose={close} />;
  const id = useId();
  const recent = [...new Set([...listThreads(unread), ...listThreads(messages)])]
    .filter((tag) => !isRequestThread(tag))
    .slice(0, MAX_THREADS);
  const tags = [...new Set([...recent, ...(current ? [current] : [])])].sort();
  return (
    <nav aria-label="Threads" className="flex min-w-0 flex-1 items-center gap-1 overflow-x-auto px-3 py-1.5">
      {[undefined, ...tags].map((tag, index) => {
        const label = tag === undefined ? "All messages" : `#${tag.slice(0, 100)}`;
        return (
          <Button
            key={tag ?? ""}
            variant="quiet"
            size="small"
            aria-label={label}
            aria-describedby={`${id}-${index}`}
            aria-pressed={tag === current}
            className={clsx("relative max-w-48", tag === current && "bg-wash text-ink!")}
            onClick={() => onSelect(tag)}
          >
            <span className="truncate">{label}</span>
            <span id={`${id}-${index}`} className="empty:hidden">
              <UnreadCount
                count={unread.filter(({ envelope }) => (envelope.thread || undefined) === tag).length}
              />
            </span>
          </Button>
        );
      })}
      <DialogButton variant="quiet" size="small" icon={Plus} dialog={dialog}>
        New thread
      </DialogButton>
    </nav>
  );
}

function NewThreadDialog({ onStart, onClose }: { onStart(tag: string): void; onClose(): void }) {
  const [typed, setTyped] = useTextDraft(undefined, "new thread");
  const tag = typed.trim().replace(/^#\s*/, "");
  const start = useAction(() => {
    onStart(tag);
    setTyped("");
    onClose();
  });
  return (
    <Dialog title="New thread" onClose={onClose}>
      <Form action={start} submitLabel="Start the thread" incomplete={tag === ""}>
        <TextField
          label="Tag"
          placeholder="launch-plan"
          maxLength={100}
          hint="Anyone can see the tag, so keep secrets out of it."
          value={typed}
          onChange={setTyped}
        />
      </Form>
    </Dialog>
  );
}
