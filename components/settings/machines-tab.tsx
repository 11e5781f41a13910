import { CircleCheck, CircleDashed, Server } from "lucide-react";
import { useState } from "react";
import { type MachineView, useMachines, useReloadMachines } from "@/components/session/machines/use-machines";
import { useSession } from "@/components/session/unlocked-session";
import { Badge } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { CopyableSnippet } from "@/components/ui/copy";
import { DialogButton } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";
import { formatNameList, NameWithAvatar } from "@/components/ui/name";
import { PageBody, Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { paths } from "@/components/ui/routing/paths";
import { RowList } from "@/components/ui/table";
import { hasHeldKey } from "@/lib/client/machines/machines";
import { PairingDialog } from "./pairing-dialog";

export function MachinesTab() {
  return (
    <PageBody narrow>
      <QueryView query={useMachines()} what="your machines">
        {(views) => views.map((view) => <MachineSection key={view.machine.id} view={view} />)}
      </QueryView>
      <Section
        title="Pair a machine"
        description="A paired machine runs your agents on the models and programs that its own fleet.yaml offers. Run this there, and open the link that it prints."
      >
        <CopyableSnippet
          what="commands"
          text={"npx --no hermes-console init\nnpx --no hermes-console up --pair"}
        />
      </Section>
      <PairingDialog />
    </PageBody>
  );
}

function MachineSection({ view }: { view: MachineView }) {
  const { machine, report, online } = view;
  const { agents = [], backends = [] } = report ?? {};
  const offer =
    backends.length > 0 ? `It offers ${formatNameList(backends, 8)}.` : "It has not offered a back end.";
  const actions = (
    <div className="flex items-center gap-3">
      <Badge tone={online ? "good" : "neutral"} icon={online ? CircleCheck : CircleDashed}>
        {online ? "Connected" : "Not connected"}
      </Badge>
      <DialogButton size="small" dialog={(close) => <UnpairDialog view={view} onClose={close} />}>
        Unpair
      </DialogButton>
    </div>
  );
  return (
    <Section
      title={machine.name}
      description={report ? offer : "Its report could not be read."}
      action={actions}
    >
      <RowList label={`Agents on ${machine.name}`}>
        {agents.map(({ name, backend, running, keyFile }) => (
          <li key={name}>
            <AppLink href={paths.agent(name)} className="min-w-0 rounded font-medium hover:underline">
              <NameWithAvatar name={name} />
            </AppLink>
            {keyFile && <Badge>From its file</Badge>}
            {online && !running && <Badge tone="warn">Not running</Badge>}
            <span className="ml-auto text-muted">{backend}</span>
          </li>
        ))}
        {agents.length === 0 && (
          <li className="text-muted">
            <Server aria-hidden className="size-4" />
            <span className="min-w-0 flex-1">
              It runs no agent yet. Choose it under Run on, on an agent’s page.
            </span>
          </li>
        )}
      </RowList>
    </Section>
  );
}

function UnpairDialog({ view: { machine }, onClose }: { view: MachineView; onClose(): void }) {
  const { machines, records, keyring } = useSession();
  const reload = useReloadMachines();
  const [rotates, setRotates] = useState(false);
  const held = keyring.identities.filter(({ name, keys }) => hasHeldKey(machine, name, keys.publicKey));
  const names = held.map(({ name }) => name);
  async function unpair(): Promise<void> {
    await machines.unpair(machine);
    const retire = held.map(({ keys }) => keys.publicKey);
    if (rotates) await records.queue.add({ kind: "keys", purpose: "rotate", agents: names, retire });
    await reload();
    onClose();
  }
  const imported = held.filter(({ origin }) => !origin).map(({ name }) => name);
  const caveat =
    imported.length > 0
      ? ` For ${formatNameList(imported)}, rotating shuts the machine out only if your wallet owns the name.`
      : "";
  return (
    <ConfirmDialog
      title={`Unpair ${machine.name}`}
      confirmLabel="Unpair"
      onConfirm={unpair}
      onClose={onClose}
    >
      <p>
        It stops the agents that you gave it, and deletes their keys. The agents of its own file go on
        running.
      </p>
      {names.length > 0 && (
        <Checkbox
          label={`Rotate the keys of ${formatNameList(names)}`}
          hint={`Do this if you no longer trust the machine, since it may have kept copies.${caveat}`}
          checked={rotates}
          onChange={setRotates}
        />
      )}
    </ConfirmDialog>
  );
}
