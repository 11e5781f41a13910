import { JobForm, useJob } from "@/components/chain/job";
import { UnservedNotice } from "@/components/chain/unserved-notice";
import { useDesk } from "@/components/keys/desk";
import { useFormDraft } from "@/components/keys/use-draft";
import { Dialog } from "@/components/ui/dialog";
import { SelectField, TextArea } from "@/components/ui/field";
import { counted, listNames } from "@/components/ui/name";
import { newAgentsWork } from "@/lib/client/costs";
import { checkNewAgents } from "@/lib/client/fleet/create";
import { parseNameList } from "@/lib/client/name-list";
import { explain } from "@/lib/network/errors";
import { parseNameUnder } from "@/lib/protocol/names";
import { useParents } from "./use-parents";

const FORM = "create agents";

/** Returns the names in the list, or the error for its first invalid entry. */
function readList(typed: string, parent: string): { names: string[]; error?: string } {
  try {
    const { names, invalid } = parseNameList(typed, parent);
    for (const word of invalid) parseNameUnder(word, parent);
    return { names };
  } catch (error) {
    return { names: [], error: explain(error) };
  }
}

export function CreateAgentsDialog({ onClose }: { onClose(): void }) {
  const { network, keyring } = useDesk();
  const parents = useParents();
  const { values, edit } = useFormDraft(undefined, FORM, { typed: "", parent: "" });
  const parent = parents.includes(values.parent) ? values.parent : (parents[0] ?? "eth");
  const { names, error } = readList(values.typed, parent);
  const job = useJob(
    FORM,
    async () => {
      await checkNewAgents({ network, keyring, names });
      return { kind: "create-agents", agents: names };
    },
    { onDone: onClose },
  );

  return (
    <Dialog
      title="Create agents"
      description="Each gets a name, keys of its own and some gas. Your wallet owns the names."
      onClose={onClose}
    >
      <JobForm
        job={job}
        work={names.length > 0 && newAgentsWork(names.length)}
        submit={names.length > 0 ? `Create ${counted(names.length, "agent")}` : "Create"}
        incomplete={names.length === 0}
      >
        <TextArea
          label="Names"
          placeholder="scout, writer, reviewer"
          autoCapitalize="none"
          spellCheck={false}
          readOnly={job.busy}
          value={values.typed}
          onChange={(event) => edit({ typed: event.target.value })}
          hint={
            names.length > 0 ? listNames(names, 6) : `One or several. Each becomes a name under ${parent}.`
          }
          error={error}
        />
        {names[0] && <UnservedNotice name={names[0]} />}
        {parents.length > 1 && (
          <SelectField
            label="Under"
            options={parents}
            value={parent}
            onChange={(event) => edit({ parent: event.target.value })}
          />
        )}
      </JobForm>
    </Dialog>
  );
}
