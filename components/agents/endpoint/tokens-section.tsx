import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { useRouteMutation } from "@/components/session/hooks/use-console";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { Badge } from "@/components/ui/badge";
import { Button, ignoreRepeatClicks } from "@/components/ui/button";
import { formatCurlCommand } from "@/components/ui/cli-snippets";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { CopyableSnippet } from "@/components/ui/copy";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { formatDuration } from "@/components/ui/duration";
import { Checkbox, TextField } from "@/components/ui/field";
import { firstErrorMessage, secondsInputSchema } from "@/components/ui/field-parsers";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { Section } from "@/components/ui/page-layout";
import { RowList } from "@/components/ui/table";
import { RelativeTime } from "@/components/ui/time";
import { type EndpointView, newTokenSchema, type TokenInfo, tokenSuffix } from "@/lib/a2a/endpoint";
import { endpointApi } from "@/lib/api/endpoint";
import { CallerReachButton } from "./caller-reach";
import { type EndpointSubject, endpointDraftId } from "./endpoint-subject";

type TokenWithSecret = TokenInfo & { token: string };

type Props = { subject: EndpointSubject; endpoint: EndpointView };

export function TokensSection({ subject, endpoint: { url, tokens, hasSettingsToken } }: Props) {
  // Held outside the dialog, so that the token is shown even if the dialog is closed during the request.
  const [created, setCreated] = useState<TokenWithSecret>();
  const [revoking, setRevoking] = useState<TokenInfo>();
  const createDialog = (close: () => void) => (
    <CreateTokenDialog subject={subject} onCreated={setCreated} onClose={close} />
  );
  return (
    <Section
      title="Tokens"
      description={`Make one for each caller. A caller sees only its own tasks.${hasSettingsToken ? " The console’s A2A_AUTH_TOKEN is a token too." : ""}`}
      action={
        <DialogButton icon={Plus} dialog={createDialog}>
          Create a token
        </DialogButton>
      }
    >
      {tokens.length > 0 && (
        <RowList label="Tokens">
          {tokens.map((token) => (
            <li key={token.id}>
              <KeyRound aria-hidden className="size-4 shrink-0 text-muted" />
              <span className="flex min-w-0 flex-1 basis-32 items-baseline gap-2">
                <span className="truncate font-medium">{token.label}</span>
                <span className="font-mono text-muted text-xs">{tokenSuffix(token.id)}</span>
              </span>
              {token.trusted && <Badge tone="accent">Trusted</Badge>}
              <span className="text-[13px] text-muted">
                {token.replyWindow && `Waits ${formatDuration(1000 * token.replyWindow)} · `}
                <RelativeTime seconds={token.createdAt / 1000} />
              </span>
              <CallerReachButton agent={subject.identity.name} caller={token.id} label={token.label} />
              <Button
                size="small"
                variant="danger"
                aria-label={
                  tokens.some((other) => other !== token && other.label === token.label)
                    ? `Revoke ${token.label} ${tokenSuffix(token.id)}`
                    : `Revoke ${token.label}`
                }
                onClick={() => setRevoking(token)}
              >
                Revoke
              </Button>
            </li>
          ))}
        </RowList>
      )}

      {created && <ShowTokenDialog url={url} created={created} onClose={() => setCreated(undefined)} />}
      {revoking && (
        <RevokeTokenDialog name={subject.name} token={revoking} onClose={() => setRevoking(undefined)} />
      )}
    </Section>
  );
}

type DialogProps = { onClose(): void };

type CreateProps = DialogProps & { subject: EndpointSubject; onCreated(token: TokenWithSecret): void };

function CreateTokenDialog({ subject, onCreated, onClose }: CreateProps) {
  const draft = useFormDraft(subject.identity, endpointDraftId("a2a token", subject), {
    label: "",
    window: "",
    trusted: false,
  });
  const { label, trusted } = draft.values;
  const replyWindow = secondsInputSchema.safeParse(draft.values.window);
  const checkedLabel = newTokenSchema.shape.label.safeParse(label);
  const { mutateAsync } = useRouteMutation(endpointApi.createToken);
  const create = useAction(async () => {
    const body = { label, trusted, replyWindow: replyWindow.data ?? undefined };
    onCreated(await mutateAsync({ name: subject.name, body }));
    draft.discard();
    onClose();
  });
  return (
    <Dialog
      title="Create a token"
      description="This turns the endpoint on. From then on, every caller needs a token."
      onClose={onClose}
    >
      <Form action={create} submitLabel="Create" incomplete={!checkedLabel.success || !replyWindow.success}>
        <TextField
          label="Label"
          hint="Who it is for. Tasks and the audit log show this."
          error={label.trim() ? firstErrorMessage(checkedLabel) : undefined}
          {...draft.bind("label")}
        />
        <TextField
          label="Reply window"
          hint="How long this caller’s calls wait for an answer. Leave it empty to use the agent’s setting."
          error={firstErrorMessage(replyWindow)}
          {...draft.bind("window")}
        />
        <Checkbox
          label="Trusted"
          hint="The guards report what they find, but remove nothing. This caller gets answers as they are, with any credentials and email addresses in them."
          checked={trusted}
          onChange={(checked) => draft.edit({ trusted: checked })}
        />
      </Form>
    </Dialog>
  );
}

function ShowTokenDialog({ url, created, onClose }: DialogProps & { url: string; created: TokenWithSecret }) {
  return (
    <Dialog
      persistent
      title={`The token for ${created.label}`}
      description="Copy it now. It is shown only this once."
      onClose={onClose}
    >
      <CopyableSnippet what="token" text={created.token} />
      <CopyableSnippet what="curl line" text={formatCurlCommand(url, created)} />
      <div className="flex justify-end">
        <Button variant="primary" onClick={ignoreRepeatClicks(onClose)}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

function RevokeTokenDialog({ name, token, onClose }: DialogProps & { name: string; token: TokenInfo }) {
  const { mutateAsync } = useRouteMutation(endpointApi.revokeToken);
  const title = `Revoke the token for ${token.label} ${tokenSuffix(token.id)}`;
  const revoke = () => mutateAsync({ name, id: token.id }).then(onClose);
  return (
    <ConfirmDialog title={title} confirmLabel="Revoke" onConfirm={revoke} onClose={onClose}>
      <p>That caller can no longer send tasks, or fetch the results of earlier ones. You still see them.</p>
    </ConfirmDialog>
  );
}
