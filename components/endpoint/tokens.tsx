import { KeyRound, Plus } from "lucide-react";
import { type FormEvent, useState } from "react";
import { Section } from "@/components/shell/page";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Snippet } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { formatDuration } from "@/components/ui/duration";
import { Checkbox, TextField } from "@/components/ui/field";
import { ErrorNotice } from "@/components/ui/notice";
import { Rows } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { EndpointView, TokenInfo } from "@/lib/a2a/model/endpoint";
import { curlLine } from "./commands";
import { problemOf, typedWindow } from "./typed";
import { useCreateToken, useRevokeToken } from "./use-endpoint";

export function Tokens({
  name,
  endpoint: { url, tokens, hasSettingsToken },
}: {
  name: string;
  endpoint: EndpointView;
}) {
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<TokenInfo>();
  return (
    <Section
      title="Tokens"
      about={`Make one for each caller. A caller sees only its own tasks.${hasSettingsToken ? " The console’s A2A_AUTH_TOKEN is a token too." : ""}`}
      action={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          Create a token
        </Button>
      }
    >
      {tokens.length > 0 && (
        <Rows label="Tokens">
          {tokens.map((token) => (
            <li key={token.id}>
              <KeyRound aria-hidden className="size-4 shrink-0 text-muted" />
              <span className="min-w-0 flex-1 truncate font-medium">{token.label}</span>
              {token.trusted && <Badge tone="accent">Trusted</Badge>}
              <span className="text-[13px] text-muted">
                {token.replyWindow && `Waits ${formatDuration(1000 * token.replyWindow)} · `}
                <Time seconds={token.createdAt / 1000} />
              </span>
              <Button
                size="small"
                look="danger"
                aria-label={`Revoke ${token.label}`}
                onClick={() => setRevoking(token)}
              >
                Revoke
              </Button>
            </li>
          ))}
        </Rows>
      )}
      {creating && <CreateDialog name={name} url={url} onClose={() => setCreating(false)} />}
      {revoking && <RevokeDialog name={name} token={revoking} onClose={() => setRevoking(undefined)} />}
    </Section>
  );
}

type DialogProps = { name: string; onClose(): void };

function CreateDialog({ name, url, onClose }: DialogProps & { url: string }) {
  const { mutate, data, error, isPending } = useCreateToken(name);
  const [label, setLabel] = useState("");
  const [typed, setTyped] = useState("");
  const [trusted, setTrusted] = useState(false);
  const replyWindow = typedWindow.safeParse(typed);

  function create(event: FormEvent): void {
    event.preventDefault();
    mutate({ label, trusted, replyWindow: replyWindow.data ?? undefined });
  }

  if (data) {
    return (
      <Dialog
        title={`The token for ${data.label}`}
        description="Copy it now. It is shown only this once."
        onClose={onClose}
      >
        <Snippet what="token" text={data.token} />
        <Snippet what="curl line" text={curlLine(url, data)} />
        <div className="flex justify-end">
          <Button look="primary" onClick={onClose}>
            Done
          </Button>
        </div>
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Create a token"
      description="This turns the endpoint on. From then on, every caller needs a token."
      onClose={onClose}
    >
      <form className="space-y-4" onSubmit={create}>
        <TextField
          label="Label"
          hint="Who it is for. Tasks and the audit log show this."
          maxLength={60}
          value={label}
          onChange={(event) => setLabel(event.target.value)}
        />
        <TextField
          label="Reply window"
          hint="How long this caller’s calls wait for an answer. Leave it empty for the agent’s."
          error={problemOf(replyWindow)}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Checkbox
          label="Trusted"
          hint="The guards only flag. This caller gets answers as they are, with any credentials and email addresses in them."
          checked={trusted}
          onChange={setTrusted}
        />
        <ErrorNotice error={error} />
        <div className="flex justify-end">
          <Button type="submit" look="primary" disabled={!label.trim() || !replyWindow.success || isPending}>
            Create
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function RevokeDialog({ name, token, onClose }: DialogProps & { token: TokenInfo }) {
  const { mutate, error, isPending } = useRevokeToken(name);
  return (
    <Dialog title={`Revoke the token for ${token.label}`} onClose={onClose}>
      <p>That caller can no longer send tasks, or fetch the results of earlier ones. You still see them.</p>
      <ErrorNotice error={error} />
      <div className="flex justify-end">
        <Button look="danger" disabled={isPending} onClick={() => mutate(token.id, { onSuccess: onClose })}>
          Revoke
        </Button>
      </div>
    </Dialog>
  );
}
