import Link from "next/link";
import { useRouter } from "next/navigation";
import { type KeyboardEvent, useState } from "react";
import { paths } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { TextArea } from "@/components/ui/field";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { Call } from "@/lib/a2a/model/peers";
import { useCallPeer } from "./use-peers";

/** Gives a peer a task, or the next message of one, and then opens that task, unless the guard changed it. */
export function CallForm({ agent, to, label }: { agent: string; to: Omit<Call, "text">; label: string }) {
  const [text, setText] = useState("");
  const { mutateAsync, isPending, error, data } = useCallPeer(agent);
  const router = useRouter();
  const ready = text.trim() !== "" && !isPending;

  // The form may be gone by the time that this succeeds, so `mutate` would not call back.
  const send = () =>
    mutateAsync({ ...to, text: text.trimEnd() }).then(
      ({ id, notice }) => {
        setText("");
        if (id !== to.continues && !notice) router.push(paths.task(id));
      },
      () => {},
    );

  function onKeyDown({ key, metaKey, ctrlKey }: KeyboardEvent): void {
    if (key === "Enter" && (metaKey || ctrlKey) && ready) void send();
  }

  return (
    <div className="space-y-3">
      <TextArea
        label={label}
        hint="It is not end-to-end encrypted. A credential in it is taken out."
        rows={4}
        dir="auto"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <ErrorNotice error={error} />
      {data?.notice && (
        <Notice tone="warn">
          It was sent. {data.notice.replace(/^\[|\]$/g, "")}{" "}
          <Link className="underline" href={paths.task(data.id)}>
            Open the task
          </Link>
        </Notice>
      )}
      <div className="flex justify-end">
        <Button look="primary" disabled={!ready} onClick={send}>
          Send
        </Button>
      </div>
    </div>
  );
}
