import { useRouter } from "next/navigation";
import { v4 as uuid } from "uuid";
import { AttachmentField } from "@/components/files/attachment-tray";
import { useAttachments } from "@/components/files/use-attachments";
import { useConsoleApi, useRouteMutation } from "@/components/session/hooks/use-console";
import { useDraft } from "@/components/session/hooks/use-draft";
import { useAgent } from "@/components/session/unlocked-session";
import { TextArea } from "@/components/ui/field";
import { firstErrorMessage } from "@/components/ui/field-parsers";
import { Form, isSubmitShortcut } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { Notice } from "@/components/ui/notice";
import { Link } from "@/components/ui/routing/link";
import { paths } from "@/components/ui/routing/paths";
import { type PeerCall, peerCallSchema, peersApi } from "@/lib/api/peers";
import { toFileParts } from "@/lib/client/files/task-files";

type Props = {
  agent: string;
  to: Pick<PeerCall, "peer" | "continues">;
  label: string;
  /** A query string to append to the URL of the task's page. */
  query?: string;
};

/** `id` is an idempotency key: resending after a lost response or a reload gives the same task. */
type CallDraft = { id: string; text: string };

/** Sends a peer a new task or a follow-up, then opens the task, unless the guard redacted the text. */
export function CallPeerForm({ agent, to, label, query = "" }: Props) {
  const [draft, setDraft] = useDraft<CallDraft>(useAgent(agent)?.identity, `call ${to.continues ?? to.peer}`);
  const text = draft?.text ?? "";
  const { mutateAsync, data } = useRouteMutation(peersApi.call);
  const router = useRouter();
  const { api } = useConsoleApi();
  const attachments = useAttachments(`call ${agent} ${to.continues ?? to.peer}`, () => {
    if (draft) setDraft({ ...draft, id: uuid() });
  });
  const send = useAction(() =>
    attachments.submit("Uploading", async (progress) => {
      const files = await toFileParts(api, attachments.files, { agent, ...progress });
      const body = { ...to, id: draft?.id, text: text.trimEnd(), files };
      const { id, notice } = await mutateAsync({ name: agent, body });
      setDraft(undefined);
      if (id !== to.continues && !notice) router.push(paths.task(id) + query);
    }),
  );
  const parsed = peerCallSchema.shape.text.safeParse(text);

  return (
    <Form action={send} submitLabel="Send" incomplete={!parsed.success}>
      <TextArea
        label={label}
        hint="This is not end-to-end encrypted. Any credential in it is removed before sending."
        error={text.trim() ? firstErrorMessage(parsed) : undefined}
        rows={4}
        dir="auto"
        readOnly={send.pending}
        value={text}
        onChange={(value) => setDraft(value ? { id: uuid(), text: value } : undefined)}
        onKeyDown={(event) => isSubmitShortcut(event) && parsed.success && send.run()}
      />
      <AttachmentField attachments={attachments} />
      {data?.notice && (
        <Notice tone="warn">
          It was sent. {data.notice.replace(/^\[|\]$/g, "")}{" "}
          <Link className="underline" href={paths.task(data.id) + query}>
            Open the task
          </Link>
        </Notice>
      )}
    </Form>
  );
}
