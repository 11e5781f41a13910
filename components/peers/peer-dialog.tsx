import { type ChangeEvent, type FormEvent, useState } from "react";
import { problemOf, typedWindow } from "@/components/endpoint/typed";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, TextField } from "@/components/ui/field";
import { ErrorNotice } from "@/components/ui/notice";
import { isUrl, type Peer, peerSchema } from "@/lib/a2a/model/peers";
import { useSavePeers } from "./use-peers";

type Props = { agent: string; peer?: Peer; taken?: Peer[]; onClose(): void };

/** Another console's agent is named in the last part of its URL. */
function nameFor(address = ""): string {
  if (!isUrl(address)) return address;
  const { pathname, host } = new URL(address);
  return /\/api\/a2a\/([\w.-]+)/.exec(pathname)?.[1] ?? host;
}

/** Adds a peer, or edits `peer`. */
export function PeerDialog({ agent, peer, taken = [], onClose }: Props) {
  const { mutate, error, isPending } = useSavePeers(agent);
  const [typed, setTyped] = useState({
    name: "",
    address: "",
    description: "",
    ...peer,
    token: "",
    timeout: `${peer?.timeout ?? ""}`,
  });
  const [dropsToken, setDropsToken] = useState(false);
  const [tried, setTried] = useState(false);
  const bind = (field: "name" | "address" | "description" | "token" | "timeout") => ({
    value: typed[field],
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setTyped({ ...typed, [field]: target.value }),
  });

  const address = peerSchema.shape.address.safeParse(typed.address);
  const name = typed.name.trim() || nameFor(address.data);
  const clashes = taken.some((other) => other.name.toLowerCase() === name.toLowerCase());
  const timeout = typedWindow.safeParse(typed.timeout);
  const token = peerSchema.shape.token.safeParse(dropsToken ? null : typed.token.trim() || undefined);
  const whole = peerSchema.safeParse({ ...typed, name, timeout: timeout.data, token: token.data });

  function save(event: FormEvent): void {
    event.preventDefault();
    setTried(true);
    if (whole.success && timeout.success && token.success && !clashes)
      mutate([whole.data], { onSuccess: onClose });
  }

  return (
    <Dialog title={peer ? `Edit ${peer.name}` : "Add a peer"} onClose={onClose}>
      <form className="space-y-4" onSubmit={save}>
        <TextField
          label="URL or ENS name"
          placeholder="http://127.0.0.1:9900"
          error={tried ? problemOf(address) : undefined}
          {...bind("address")}
        />
        {!peer && (
          <TextField
            label="Name"
            placeholder={name}
            maxLength={100}
            hint="What you and your agent call it."
            error={clashes ? "There is a peer with that name already." : undefined}
            {...bind("name")}
          />
        )}
        <TextField
          label="Description"
          maxLength={2000}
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
          <Checkbox label="Delete the stored token" checked={dropsToken} onChange={setDropsToken} />
        )}
        <TextField
          label="Time-out"
          hint="How long the command and MCP wait. The task is followed to its end anyway."
          error={problemOf(timeout)}
          {...bind("timeout")}
        />
        <ErrorNotice error={error} />
        <div className="flex justify-end">
          <Button type="submit" look="primary" disabled={isPending}>
            {peer ? "Save" : "Add"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
