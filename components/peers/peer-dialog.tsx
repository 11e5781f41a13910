import { useState } from "react";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { useAgent } from "@/components/session/unlocked-session";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, TextField } from "@/components/ui/field";
import { firstErrorMessage, secondsInputSchema } from "@/components/ui/field-parsers";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { isUrl, type Peer, peerSchema } from "@/lib/api/peers";
import { useSavePeers } from "./use-peers";

type Props = { agent: string; peer?: Peer; existingPeers?: Peer[]; onClose(): void };

/** An ENS name as it is, the agent in another console's `/api/a2a/<name>` URL, or else the URL's host. */
function suggestName(address = ""): string {
  if (!isUrl(address)) return address;
  const { pathname, host } = new URL(address);
  return /\/api\/a2a\/([\w.-]+)/.exec(pathname)?.[1] ?? host;
}

/** Adds a peer, or edits `peer`. */
export function PeerDialog({ agent, peer, existingPeers = [], onClose }: Props) {
  const { mutateAsync } = useSavePeers(agent);
  const draft = useFormDraft(useAgent(agent)?.identity, peer ? `peer ${peer.name}` : "new peer", {
    name: peer?.name ?? "",
    address: peer?.address ?? "",
    description: peer?.description ?? "",
    timeout: `${peer?.timeout ?? ""}`,
    token: "",
    dropsToken: false,
  });
  const { values, edits } = draft;
  const { dropsToken } = values;
  const [submitted, setSubmitted] = useState(false);

  const { shape } = peerSchema;
  const address = shape.address.safeParse(values.address);
  const suggested = suggestName(address.data);
  const name = shape.name.safeParse(values.name.trim() || suggested);
  const isDuplicate = existingPeers.some((other) => other.name.toLowerCase() === name.data?.toLowerCase());
  const nameError = address.success ? firstErrorMessage(name) : undefined;
  const description = shape.description.safeParse(values.description);
  const timeout = secondsInputSchema.safeParse(values.timeout);
  const token = shape.token.safeParse(dropsToken ? null : values.token.trim() || undefined);

  const save = useAction(async () => {
    setSubmitted(true);
    if (isDuplicate || !address.success || !name.success) return;
    if (!description.success || !timeout.success || !token.success) return;
    const fields = { address: address.data, description: description.data, timeout: timeout.data };
    const named = { name: name.data, token: token.data };
    const changed = Object.fromEntries(Object.entries(fields).filter(([field]) => field in edits));
    if (!peer) await mutateAsync({ peers: [{ ...named, ...fields }], replace: false });
    else if (draft.edited) await mutateAsync({ ...named, ...changed });
    draft.discard();
    onClose();
  });
  const bind = (field: "name" | "address" | "description" | "token" | "timeout") => ({
    ...draft.bind(field),
    readOnly: save.pending,
  });
  function discard(): void {
    draft.discard();
    onClose();
  }

  return (
    <Dialog title={peer ? `Edit ${peer.name}` : "Add a peer"} onClose={onClose}>
      <Form
        action={save}
        submitLabel={peer ? "Save" : "Add"}
        secondary={
          draft.edited && (
            <Button variant="quiet" disabled={save.pending} onClick={discard}>
              Discard
            </Button>
          )
        }
      >
        <TextField
          label="URL or ENS name"
          placeholder="http://127.0.0.1:9900"
          error={submitted ? firstErrorMessage(address) : undefined}
          {...bind("address")}
        />
        {!peer && (
          <TextField
            label="Name"
            placeholder={suggested}
            hint="What you and your agent call it."
            error={isDuplicate && !save.pending ? "There is a peer with that name already." : nameError}
            {...bind("name")}
          />
        )}
        <TextField
          label="Description"
          error={firstErrorMessage(description)}
          hint="Optional. It tells your agent what this peer is for."
          {...bind("description")}
        />
        <TextField
          label="Token"
          type="password"
          autoComplete="new-password"
          disabled={dropsToken}
          hint={
            peer?.hasToken
              ? "Leave it empty to keep the stored one."
              : "A token, an API key or user:password, if the peer needs one. It is stored encrypted, and sent only to this address."
          }
          error={firstErrorMessage(token)}
          {...bind("token")}
        />
        {peer?.hasToken && (
          <Checkbox
            label="Delete the stored token"
            checked={dropsToken}
            onChange={(checked) => draft.edit({ dropsToken: checked })}
          />
        )}
        <TextField
          label="Time-out"
          hint="How long the command and MCP wait for a result. The console tracks the task to its end either way."
          error={firstErrorMessage(timeout)}
          {...bind("timeout")}
        />
      </Form>
    </Dialog>
  );
}
