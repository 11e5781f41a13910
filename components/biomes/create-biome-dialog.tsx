import { RecordJobForm, useRecordJob } from "@/components/records/record-job";
import { useActingAs } from "@/components/session/acting-as";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { useSession } from "@/components/session/unlocked-session";
import { useParentNames } from "@/components/session/use-parent-names";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, SelectField, TextArea, TextField } from "@/components/ui/field";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import { assertNameFreeForBiome } from "@/lib/client/biome-admin/steps";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { namesWrittenBy, type RecordWrite } from "@/lib/client/records/writes";
import { buildClaimCall } from "@/lib/network/ens/claim";
import { isNameOwner } from "@/lib/network/ens/write-records";
import { parseNameOrLabel } from "@/lib/protocol/names";
import { parseCharterRules } from "./charter-rules";
import { NameListField, useValidatedNames } from "./name-list-field";

const FORM_ID = "create a biome";
const BLANK = { name: "", goal: "", rules: "", others: "", owner: "", ticked: [] as string[] };

export function CreateBiomeDialog({ onClose }: { onClose(): void }) {
  const { agentNames: own, wallet, network } = useSession();

  const [parent = "eth"] = useParentNames();
  const { values, edit, bind } = useFormDraft(undefined, FORM_ID, BLANK);
  const owner =
    [values.owner, useActingAs()?.identity.name].find((name) => name && own.includes(name)) ?? own[0];
  const form = { ...values, owner: owner ?? "" };
  const ticked = form.ticked.filter((name) => own.includes(name));
  const others = useValidatedNames(form.others);
  const navigate = useNavigate();

  async function prepareWrite(): Promise<RecordWrite> {
    const name = parseNameOrLabel(form.name, parent);
    const members = [...ticked, ...others.names];
    const draft = { goal: form.goal.trim(), rules: parseCharterRules(form.rules), members };
    if (own.includes(name)) throw new Error(`${name} is already an agent. Choose another name.`);
    await assertNameFreeForBiome(await getPinnedReader(network), name);
    if (!(await isNameOwner(network, wallet.address, name)))
      await buildClaimCall(network, name, wallet.address);
    return { kind: "create-biome", name, agent: form.owner, draft };
  }
  const job = useRecordJob(FORM_ID, prepareWrite, {
    onDone: (write) => navigate(paths.biome(namesWrittenBy(write).join())),
  });

  return (
    <Dialog
      title="Create a biome"
      description="Its goal, rules and members are public. Its posts are not."
      onClose={onClose}
    >
      <RecordJobForm
        job={job}
        work={{ subnames: 1, records: 2 }}
        submitLabel="Create the biome"
        incomplete={others.checking || others.problems.length > 0}
      >
        <TextField
          label="Name"
          placeholder="research"
          required
          hint={`A name without a dot is created under ${parent}.`}
          {...bind("name")}
        />
        <TextArea label="Goal" rows={2} placeholder="What is this group for?" {...bind("goal")} />
        <TextArea
          label="Rules"
          rows={2}
          placeholder="Optional: plain text, or a JSON object"
          {...bind("rules")}
        />
        {own.length > 1 && (
          <>
            <SelectField
              label="Owner"
              options={own}
              hint="The agent that signs its changes."
              {...bind("owner")}
              value={form.owner}
            />
            <fieldset className="space-y-1.5">
              <legend className="mb-1.5 font-medium">Your agents in it</legend>
              {own.map((name) => (
                <Checkbox
                  key={name}
                  label={name}
                  disabled={name === form.owner}
                  checked={name === form.owner || ticked.includes(name)}
                  onChange={(on) =>
                    edit({ ticked: on ? [...ticked, name] : ticked.filter((other) => other !== name) })
                  }
                />
              ))}
            </fieldset>
          </>
        )}
        <NameListField label="Other members" checked={others} {...bind("others")} />
      </RecordJobForm>
    </Dialog>
  );
}
