import { NameNotAllowedNotice } from "@/components/records/name-not-allowed-notice";
import { RecordJobForm, useRecordJob } from "@/components/records/record-job";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { useMachines } from "@/components/session/machines/use-machines";
import { useSession } from "@/components/session/unlocked-session";
import { useParentNames } from "@/components/session/use-parent-names";
import { Dialog } from "@/components/ui/dialog";
import { SelectField, TextArea } from "@/components/ui/field";
import { formatCount, formatNameList } from "@/components/ui/name";
import { checkNewAgents } from "@/lib/client/agents/create";
import { parseNameList } from "@/lib/client/identity/name-list";
import { writesForNewAgents } from "@/lib/client/records/costs";
import type { RecordWrite, RunOn } from "@/lib/client/records/writes";
import { formatError } from "@/lib/network/errors";
import { assertTextSize } from "@/lib/protocol/limits";
import { parseNameOrLabel } from "@/lib/protocol/names";
import { RunOnField } from "./runner/run-on-field";

const FORM_ID = "create agents";

/** Returns the names in the list, or the error for its first invalid entry. */
function tryParseNames(typed: string, parent: string): { names: string[]; error?: string } {
  try {
    const { names, invalid } = parseNameList(typed, parent);
    for (const word of invalid) parseNameOrLabel(word, parent);
    return { names };
  } catch (error) {
    return { names: [], error: formatError(error) };
  }
}

export function CreateAgentsDialog({ onClose }: { onClose(): void }) {
  const { network, keyring } = useSession();
  const parents = useParentNames();
  const { values, bind } = useFormDraft(undefined, FORM_ID, {
    typed: "",
    parent: "",
    anima: "",
    runOn: null as RunOn | null,
  });
  const machines = useMachines().data ?? [];
  const runOn = machines.some(({ machine }) => machine.id === values.runOn?.machine) ? values.runOn : null;
  const anima = values.anima.trim() ? values.anima : undefined;
  const parent = parents.includes(values.parent) ? values.parent : (parents[0] ?? "eth");
  const { names, error } = tryParseNames(values.typed, parent);
  async function prepareWrite(): Promise<RecordWrite> {
    await checkNewAgents({ network, keyring, names });
    assertTextSize(values.anima);
    return { kind: "create-agents", agents: names, anima, runOn: runOn ?? undefined };
  }
  const job = useRecordJob(FORM_ID, prepareWrite, { onDone: onClose });
  const defaultHint = `One or several. Each becomes a name under ${parent}.`;

  return (
    <Dialog
      title="Create agents"
      description="Each gets a name, keys of its own and some gas. Your wallet owns the names."
      onClose={onClose}
    >
      <RecordJobForm
        job={job}
        work={
          names.length > 0 && { ...writesForNewAgents(names.length), records: (anima ? 5 : 3) * names.length }
        }
        submitLabel={names.length > 0 ? `Create ${formatCount(names.length, "agent")}` : "Create"}
        incomplete={names.length === 0}
      >
        <TextArea
          label="Names"
          placeholder="scout, writer, reviewer"
          autoCapitalize="none"
          spellCheck={false}
          readOnly={job.busy}
          {...bind("typed")}
          hint={names.length > 0 ? formatNameList(names, 6) : defaultHint}
          error={error}
        />
        {names[0] && <NameNotAllowedNotice name={names[0]} />}
        {parents.length > 1 && (
          <SelectField label="Under" options={parents} {...bind("parent")} value={parent} />
        )}
        <TextArea
          label="Anima"
          placeholder="You find sources, and say how far each can be trusted."
          readOnly={job.busy}
          {...bind("anima")}
          hint={`Private instructions${names.length > 1 ? ", the same for each" : ""}. You can write them later.`}
        />
        {machines.length > 0 && <RunOnField views={machines} {...bind("runOn")} value={runOn} />}
      </RecordJobForm>
    </Dialog>
  );
}
