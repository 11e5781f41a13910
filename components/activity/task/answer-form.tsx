import { AttachmentField } from "@/components/files/attachment-tray";
import { useAttachments } from "@/components/files/use-attachments";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { TextArea } from "@/components/ui/field";
import { isSubmitShortcut } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import type { Identity } from "@/lib/client/agent";
import { toFileParts } from "@/lib/client/files/task-files";
import { useTaskAction } from "../use-tasks";

type Props = {
  id: string;
  /** The name whose endpoint has the task. */
  agent: string;
  identity: Identity;
  /** Whether the task can be answered now. If not, the form appears only to show an unsent draft. */
  open: boolean;
  /** The task failed because nobody claimed it before its deadline. It still accepts a late result. */
  overdue: boolean;
};

type ReplyAction = "answer" | "ask" | "reject";

export function TaskAnswerForm({ id, agent, identity, open, overdue }: Props) {
  const [text, setText] = useTextDraft(identity, `task ${id}`);
  const taskAction = useTaskAction(id);
  const { api } = useConsoleApi();
  const attachments = useAttachments(`task ${id}`);
  const send = useAction((action: ReplyAction) =>
    attachments.submit("Uploading", async (progress) => {
      const sources = action === "reject" ? [] : attachments.files;
      const files = await toFileParts(api, sources, { agent, task: id, ...progress });
      await taskAction.mutateAsync({ action, text: text.trimEnd(), files });
      setText("");
    }),
  );
  const actionFor = (reply: ReplyAction) => ({ pending: send.pending, run: () => send.run(reply) });
  const blank = text.trim() === "";

  if (!open && (blank || send.pending)) return null;
  const [label, hint] = !open
    ? [
        "Your unsent answer",
        "The task moved on while you were writing. The text is kept until you discard it.",
      ]
    : overdue
      ? ["Your late answer", "The task stays failed, but its caller gets this answer too."]
      : ["Your answer", "It is sent in this agent’s name, with any credentials redacted."];
  return (
    <form className="space-y-3">
      <TextArea
        label={label}
        hint={hint}
        rows={4}
        dir="auto"
        readOnly={send.pending}
        value={text}
        onChange={setText}
        onKeyDown={(event) => isSubmitShortcut(event) && open && !blank && send.run("answer")}
      />
      {open && <AttachmentField attachments={attachments} />}
      <ErrorNotice error={send.error} />
      <div className="flex flex-wrap gap-2">
        {open ? (
          <ActionButton variant="primary" disabled={blank} action={actionFor("answer")}>
            Answer
          </ActionButton>
        ) : (
          <Button className="ml-auto" onClick={() => setText("")}>
            Discard
          </Button>
        )}
        {open && !overdue && (
          <>
            <ActionButton disabled={blank} action={actionFor("ask")}>
              Ask for input
            </ActionButton>
            <ActionButton variant="danger" className="ml-auto" action={actionFor("reject")}>
              Reject
            </ActionButton>
          </>
        )}
      </div>
    </form>
  );
}
