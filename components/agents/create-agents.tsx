import { type FormEvent, useState } from "react";
import { JobView, useJob } from "@/components/chain/job";
import { UnservedNotice } from "@/components/chain/unserved-notice";
import { useDesk } from "@/components/keys/desk";
import { useVault } from "@/components/keys/vault-context";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { SelectField, TextArea } from "@/components/ui/field";
import { counted, listNames } from "@/components/ui/name";
import { newAgentsWork } from "@/lib/client/costs";
import { planAgents } from "@/lib/client/fleet/create";
import { withIdentity } from "@/lib/client/keys/keyring";
import { parseNameList } from "@/lib/client/name-list";
import { useParents } from "./use-parents";

export function CreateAgentsDialog({ onClose }: { onClose(): void }) {
  const { network, wallet, keyring } = useDesk();
  const vault = useVault();
  const parents = useParents();
  const [chosen, setParent] = useState<string>();
  const [typed, setTyped] = useState("");
  const job = useJob();
  const parent = chosen ?? parents[0] ?? "eth";
  const { names, invalid } = parseNameList(typed, parent);

  function submit(event: FormEvent): void {
    event.preventDefault();
    job.start(async () => {
      const { steps, identities } = await planAgents({ network, wallet, keyring, names });
      const keep = async () => vault.update((current) => identities.reduce(withIdentity, current));
      return [...steps, { label: "Add them to this device", prompts: 0, run: keep }];
    }, onClose);
  }

  return (
    <Dialog
      title="Create agents"
      description="Each gets a name, keys of its own and some gas. Your wallet owns the names."
      onClose={onClose}
    >
      <JobView job={job} work={names.length > 0 && newAgentsWork(names.length)}>
        <form onSubmit={submit} className="flex flex-col gap-4">
          <TextArea
            label="Names"
            placeholder="scout, writer, reviewer"
            autoCapitalize="none"
            spellCheck={false}
            maxLength={10_000}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
            hint={
              names.length > 0 ? listNames(names, 6) : `One or several. Each becomes a name under ${parent}.`
            }
            error={invalid.length > 0 ? `${listNames(invalid)} cannot be a name.` : undefined}
          />
          {names[0] && <UnservedNotice name={names[0]} />}
          {parents.length > 1 && (
            <SelectField
              label="Under"
              options={parents}
              value={parent}
              onChange={(event) => setParent(event.target.value)}
            />
          )}
          <Button
            type="submit"
            look="primary"
            className="self-end"
            disabled={job.busy || names.length === 0 || invalid.length > 0}
          >
            Create {names.length > 0 && counted(names.length, "agent")}
          </Button>
        </form>
      </JobView>
    </Dialog>
  );
}
