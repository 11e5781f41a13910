import { Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { useSession } from "@/components/session/unlocked-session";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { Section } from "@/components/ui/page-layout";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/agents/status";
import { toRemovalEntry } from "@/lib/client/identity/agent-list";
import { useExportKeyFile } from "./use-agent-keys";

/** Shown only for an imported agent, or for one whose ENS name no longer publishes its keys. */
export function RemoveAgentSection({ agent, status }: { agent: Agent; status: AgentStatus | undefined }) {
  const { name, origin } = agent.identity;
  const { imported, unsaved } = useStore(useSession().agentListState);

  const isImport = imported.includes(name) && !origin;
  const isSuperseded =
    status?.state === "not-yours" ||
    (status !== undefined && "repair" in status && status.repair.retire.length > 0);
  if (!isImport && !isSuperseded) return null;
  const storageNote = unsaved.includes(name)
    ? "Its keys are on this device only, until the console has saved them."
    : "Its keys are saved at this console, sealed to your wallet, so it comes back wherever you unlock.";
  const dialog = (close: () => void) => <RemoveAgentDialog agent={agent} onClose={close} />;
  return (
    <Section
      title="Remove"
      description={isImport ? storageNote : "Takes it off your list of agents, on every device."}
      action={
        <DialogButton variant="danger" icon={Trash2} dialog={dialog}>
          Remove this agent
        </DialogButton>
      }
    />
  );
}

function RemoveAgentDialog({ agent, onClose }: { agent: Agent; onClose(): void }) {
  const { identity } = agent;
  const { agentList } = useSession();
  const navigate = useNavigate();
  const exportFile = useExportKeyFile(agent);
  const [exported, setExported] = useState(false);
  const remove = useAction(() => {
    navigate(paths.agents);
    return agentList.change(identity.name, toRemovalEntry(identity));
  });

  function save(): void {
    exportFile();
    setExported(true);
  }

  const secondary = (
    <Button icon={Download} onClick={save}>
      Export the key file
    </Button>
  );
  return (
    <Dialog title={`Remove ${identity.name}`} onClose={onClose}>
      <Form action={remove} submitLabel="Remove" incomplete={!exported} secondary={secondary}>
        <p>
          Its keys are wiped from this console and from all your devices. Its name and records stay as they
          are, and programs that have its key file go on working.
        </p>
        <p className="text-muted">
          Export the key file first. It may be the only way to read its messages again.
        </p>
      </Form>
    </Dialog>
  );
}
