import type { KeyboardEvent } from "react";
import { useDraft } from "@/components/keys/use-draft";
import { Button } from "@/components/ui/button";
import { TextArea } from "@/components/ui/field";
import { ErrorNotice } from "@/components/ui/notice";
import type { Identity } from "@/lib/client/agent";
import { useOperate } from "./use-tasks";

type Props = {
  id: string;
  identity: Identity;
  /** The task failed because nobody took it in time. It can still be given a late result. */
  overdue: boolean;
};

export function AnswerForm({ id, identity, overdue }: Props) {
  const [text = "", setText] = useDraft(identity, `task ${id}`);
  const { mutateAsync, isPending, error } = useOperate(id);
  const blank = text.trim() === "";

  // The form is gone by the time that this succeeds, so `mutate` would not call back.
  const send = (action: "answer" | "ask" | "reject") =>
    mutateAsync({ action, text: text.trimEnd() }).then(
      () => setText(undefined),
      () => {},
    );

  function onKeyDown({ key, metaKey, ctrlKey }: KeyboardEvent): void {
    if (key === "Enter" && (metaKey || ctrlKey) && !blank && !isPending) void send("answer");
  }

  return (
    <div className="space-y-3">
      <TextArea
        label={overdue ? "Your late answer" : "Your answer"}
        hint={
          overdue
            ? "The task stays failed, and its caller gets this with it."
            : "It is sent as this agent’s, and any credential in it is redacted."
        }
        rows={4}
        dir="auto"
        value={text}
        onChange={(event) => setText(event.target.value || undefined)}
        onKeyDown={onKeyDown}
      />
      <ErrorNotice error={error} />
      <div className="flex flex-wrap gap-2">
        <Button look="primary" disabled={blank || isPending} onClick={() => send("answer")}>
          Answer
        </Button>
        {!overdue && (
          <>
            <Button disabled={blank || isPending} onClick={() => send("ask")}>
              Ask for input
            </Button>
            <Button look="danger" className="ml-auto" disabled={isPending} onClick={() => send("reject")}>
              Reject
            </Button>
          </>
        )}
      </div>
    </div>
  );
}
