import { useState } from "react";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatCount } from "@/components/ui/name";
import type { Agent } from "@/lib/client/agent";
import { changeCallerReach, parseReach } from "@/lib/client/settings/endpoint-access";

/** `caller` is a token's id, or `local`. */
type Props = { agent: string; caller: string; label: string };

/** Shows and edits whom the agent may ask while it works for one caller. */
export function CallerReachButton({ agent: name, caller, label }: Props) {
  const agent = useAgent(name);
  const settings = useAllSettings()[name];
  if (!agent || !settings) return null;
  const reach = settings.callerReach?.[caller] ?? [];
  return (
    <DialogButton
      size="small"
      dialog={(close) => <CallerReachDialog {...{ agent, caller, label, reach }} onClose={close} />}
    >
      Reaches {reach.length > 0 ? formatCount(reach.length, "name") : "no one else"}
    </DialogButton>
  );
}

type DialogProps = Omit<Props, "agent"> & { agent: Agent; reach: string[]; onClose(): void };

function CallerReachDialog({ agent, caller, label, reach, onClose }: DialogProps) {
  const { settings } = useSession();
  const [typed, setTyped] = useState(reach.join(", "));
  const save = useAction(async () => {
    await settings.change(agent, changeCallerReach(caller, parseReach(typed)));
    await settings.get(agent).save();
    onClose();
  });
  return (
    <Dialog
      title={`What ${label} can reach`}
      description="While the agent works for this caller, it may ask only these agents, teams and peers."
      onClose={onClose}
    >
      <Form action={save} submitLabel="Save">
        <TextField
          label="Names"
          placeholder="critic.eth, search"
          hint="The agent must have accepted each of them too."
          value={typed}
          onChange={setTyped}
        />
      </Form>
    </Dialog>
  );
}
