import Link from "next/link";
import { useRouter } from "next/navigation";
import type { KeyboardEvent } from "react";
import { v4 as uuid } from "uuid";
import { problemOf } from "@/components/endpoint/typed";
import { useAgent } from "@/components/keys/desk";
import { useDraft } from "@/components/keys/use-draft";
import { paths } from "@/components/shell/paths";
import { TextArea } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import { useAction } from "@/components/ui/use-action";
import { type Call, callSchema } from "@/lib/a2a/model/peers";
import { useCallPeer } from "./use-peers";

type Props = {
  agent: string;
  to: Pick<Call, "peer" | "continues">;
  label: string;
  /** A query for the address of the task that is opened. */
  query?: string;
};

/** The id is kept with the text, so that sending it again after a lost answer or a reload gives the same task. */
type Draft = { id: string; text: string };

/** Gives a peer a task, or the next message of one, and then opens that task, unless the guard changed it. */
export function CallForm({ agent, to, label, query = "" }: Props) {
  const [draft, setDraft] = useDraft<Draft>(useAgent(agent)?.identity, `call ${to.continues ?? to.peer}`);
  const text = draft?.text ?? "";
  const { mutateAsync, data } = useCallPeer(agent);
  const router = useRouter();
  const send = useAction(async () => {
    const { id, notice } = await mutateAsync({ ...to, id: draft?.id, text: text.trimEnd() });
    setDraft(undefined);
    if (id !== to.continues && !notice) router.push(paths.task(id) + query);
  });
  const checked = callSchema.shape.text.safeParse(text);

  function onKeyDown({ key, metaKey, ctrlKey }: KeyboardEvent): void {
    if (key === "Enter" && (metaKey || ctrlKey) && checked.success) send.run();
  }

  return (
    <Form action={send} submit="Send" incomplete={!checked.success}>
      <TextArea
        label={label}
        hint="It is not end-to-end encrypted. A credential in it is taken out."
        error={text.trim() ? problemOf(checked) : undefined}
        rows={4}
        dir="auto"
        readOnly={send.pending}
        value={text}
        onChange={({ target: { value } }) => setDraft(value ? { id: uuid(), text: value } : undefined)}
        onKeyDown={onKeyDown}
      />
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
