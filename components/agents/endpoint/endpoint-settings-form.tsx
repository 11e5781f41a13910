import type { ReactNode } from "react";
import { useRouteMutation } from "@/components/session/hooks/use-console";
import type { FormDraft } from "@/components/session/hooks/use-draft";
import { Button } from "@/components/ui/button";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import type { EndpointEdits } from "@/lib/api/endpoint";
import { endpointApi } from "@/lib/api/endpoint";

type Props = {
  name: string;
  what: string;
  draft: Pick<FormDraft<object>, "edited" | "discard">;
  /** Only the changed fields, or `undefined` while the form is invalid. */
  edits: EndpointEdits | undefined;
  children: ReactNode;
};

export function EndpointSettingsForm({ name, what, draft, edits, children }: Props) {
  const change = useRouteMutation(endpointApi.edit);
  const save = useAction(() => edits && change.mutateAsync({ name, body: edits }).then(draft.discard));
  function discard(): void {
    save.reset();
    draft.discard();
  }
  const secondary = (
    <>
      <span role="status" className="text-[13px] text-muted">
        {save.pending ? "Saving" : draft.edited ? "Not saved yet" : save.succeeded && "Saved"}
      </span>
      {draft.edited && (
        <Button variant="quiet" disabled={save.pending} onClick={discard}>
          Discard
        </Button>
      )}
    </>
  );
  const incomplete = !draft.edited || !edits;
  return (
    <Form action={save} submitLabel={`Save the ${what}`} incomplete={incomplete} secondary={secondary}>
      {/* Disabled while saving, because anything typed meanwhile would be discarded with the draft. */}
      <fieldset disabled={save.pending} className="min-w-0 space-y-3">
        {children}
      </fieldset>
    </Form>
  );
}
