import { type ChangeEvent, useState } from "react";
import { problemOf, typedWindow } from "@/components/endpoint/typed";
import { useAgent } from "@/components/keys/desk";
import { useFormDraft } from "@/components/keys/use-draft";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/use-action";
import { isUrl, type Peer, peerSchema } from "@/lib/a2a/model/peers";
import { useSavePeers } from "./use-peers";

type Props = { agent: string; peer?: Peer; taken?: Peer[]; onClose(): void };

/** An ENS name as it is, the agent in another console's `/api/a2a/<name>` URL, or else the URL's host. */
function nameFor(address = ""): string {
  if (!isUrl(address)) return address;
  const { pathname, host } = new URL(address);
  return /\/api\/a2a\/([\w.-]+)/.exec(pathname)?.[1] ?? host;
}

/** Adds a peer, or edits `peer`. */
export function PeerDialog({ agent, peer, taken = [], onClose }: Props) {
  const { mutateAsync } = useSavePeers(agent);
  const draft = useFormDraft(useAgent(agent)?.identity, peer ? `peer ${peer.name}` : "new peer", {
    name: peer?.name ?? "",
    address: peer?.address ?? "",
    description: peer?.description ?? "",
    timeout: `${peer?.timeout ?? ""}`,
    token: "",
    dropsToken: false,
  });
  const { values: typed, edits } = draft;
  const { dropsToken } = typed;
  const [tried, setTried] = useState(false);

  const { shape } = peerSchema;
  const address = shape.address.safeParse(typed.address);
  const suggested = nameFor(address.data);
  const name = shape.name.safeParse(typed.name.trim() || suggested);
  const clashes = taken.some((other) => other.name.toLowerCase() === name.data?.toLowerCase());
  const description = shape.description.safeParse(typed.description);
  const timeout = typedWindow.safeParse(typed.timeout);
  const token = shape.token.safeParse(dropsToken ? null : typed.token.trim() || undefined);

  const save = useAction(async () => {
    setTried(true);
    if (
      !address.success ||
      !name.success ||
      !description.success ||
      !timeout.success ||
      !token.success ||
      clashes
    )
      return;
    const fields = { address: address.data, description: description.data, timeout: timeout.data };
    const named = { name: name.data, token: token.data };
    const changed = Object.fromEntries(Object.entries(fields).filter(([field]) => field in edits));
    if (!peer) await mutateAsync({ peers: [{ ...named, ...fields }], replace: false });
    else if (draft.edited) await mutateAsync({ ...named, ...changed });
    draft.discard();
    onClose();
  });
  const bind = (field: "name" | "address" | "description" | "token" | "timeout") => ({
    value: typed[field],
    readOnly: save.pending,
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => draft.edit({ [field]: target.value }),
  });
  function discard(): void {
    draft.discard();
    onClose();
  }

  return (
    <Dialog title={peer ? `Edit ${peer.name}` : "Add a peer"} onClose={onClose}>
      <Form
        action={save}
        submit={peer ? "Save" : "Add"}
        secondary={
          draft.edited && (
            <Button look="quiet" disabled={save.pending} onClick={discard}>
              Discard
            </Button>
          )
        }
      >
        <TextField
          label="URL or ENS name"
          placeholder="http://127.0.0.1:9900"
          error={tried ? problemOf(address) : undefined}
          {...bind("address")}
        />
        {!peer && (
          <TextField
            label="Name"
            placeholder={suggested}
            hint="What you and your agent call it."
            error={
              clashes && !save.pending
                ? "There is a peer with that name already."
                : address.success
                  ? problemOf(name)
                  : undefined
            }
            {...bind("name")}
          />
        )}
        <TextField
          label="Description"
          error={problemOf(description)}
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
          error={problemOf(token)}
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
          error={problemOf(timeout)}
          {...bind("timeout")}
        />
      </Form>
    </Dialog>
  );
}
