import clsx from "clsx";
import { Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { TextField } from "@/components/ui/field";

const SHOWN_THREADS = 30;

type Props = { threads: string[]; current: string | undefined; onChoose(thread: string | undefined): void };

export function ThreadBar({ threads, current, onChoose }: Props) {
  const [naming, setNaming] = useState(false);
  const tags = [...new Set([...threads.slice(0, SHOWN_THREADS), ...(current ? [current] : [])])].sort();

  function start(form: FormData): void {
    onChoose(`${form.get("tag")}`.trim().replace(/^#\s*/, "") || undefined);
    setNaming(false);
  }

  return (
    <nav aria-label="Threads" className="flex min-w-0 flex-1 items-center gap-1 overflow-x-auto px-3 py-1.5">
      {[undefined, ...tags].map((tag) => (
        <Button
          key={tag ?? ""}
          look="quiet"
          size="small"
          aria-pressed={tag === current}
          className={clsx("max-w-48", tag === current && "bg-wash text-ink!")}
          onClick={() => onChoose(tag)}
        >
          <span className="truncate">{tag === undefined ? "All messages" : `#${tag.slice(0, 100)}`}</span>
        </Button>
      ))}
      <Button look="quiet" size="small" icon={Plus} onClick={() => setNaming(true)}>
        New thread
      </Button>
      {naming && (
        <Dialog title="New thread" onClose={() => setNaming(false)}>
          <form action={start} className="flex flex-col gap-4">
            <TextField
              label="Tag"
              name="tag"
              placeholder="launch-plan"
              required
              maxLength={100}
              hint="Anyone can see the tag, so keep secrets out of it."
            />
            <Button type="submit" look="primary" className="self-end">
              Start the thread
            </Button>
          </form>
        </Dialog>
      )}
    </nav>
  );
}
