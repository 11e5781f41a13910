import { useParents } from "@/components/agents/use-parents";
import { JobForm, useJob } from "@/components/chain/job";
import { useDesk } from "@/components/keys/desk";
import { useFormDraft } from "@/components/keys/use-draft";
import { useActingAs } from "@/components/shell/acting-as";
import { useNavigate } from "@/components/shell/navigation";
import { paths } from "@/components/shell/paths";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, SelectField, TextArea, TextField } from "@/components/ui/field";
import { assertFreeForBiome } from "@/lib/client/biomes/steps";
import { lookUp } from "@/lib/client/chain-reader";
import { namesOf, type RecordWrite } from "@/lib/client/records/writes";
import { claimCall } from "@/lib/network/ens-claims";
import { isOwner } from "@/lib/network/ens-setters";
import { parseNameUnder } from "@/lib/protocol/names";
import { NameListField } from "./name-list-field";
import { parseRules } from "./rules";
import { useCheckedNames } from "./use-checked-names";

const FORM = "create a biome";
const BLANK = { name: "", goal: "", rules: "", others: "", owner: "", ticked: [] as string[] };

export function CreateBiomeDialog({ onClose }: { onClose(): void }) {
  const { agents, wallet, network } = useDesk();
  const own = agents.map(({ identity }) => identity.name);
  const [parent = "eth"] = useParents();
  const { values, edit } = useFormDraft(undefined, FORM, BLANK);
  const owner =
    [values.owner, useActingAs()?.identity.name].find((name) => name && own.includes(name)) ?? own[0];
  const form = { ...values, owner: owner ?? "" };
  const ticked = form.ticked.filter((name) => own.includes(name));
  const others = useCheckedNames(form.others);
  const navigate = useNavigate();
  const bind = (field: Exclude<keyof typeof form, "ticked">) => ({
    value: form[field],
    onChange: (event: { target: { value: string } }) => edit({ [field]: event.target.value }),
  });

  async function describe(): Promise<RecordWrite> {
    const name = parseNameUnder(form.name, parent);
    const draft = {
      goal: form.goal.trim(),
      rules: parseRules(form.rules),
      members: [...ticked, ...others.names],
    };
    if (own.includes(name)) throw new Error(`${name} is already an agent. Choose another name.`);
    await assertFreeForBiome(await lookUp(network), name);
    if (!(await isOwner(network, wallet.address, name))) await claimCall(network, name, wallet.address);
    return { kind: "create-biome", name, agent: form.owner, draft };
  }
  const job = useJob(FORM, describe, { onDone: (write) => navigate(paths.biome(namesOf(write).join())) });

  return (
    <Dialog
      title="Create a biome"
      description="Its goal, rules and members are public. Its posts are not."
      onClose={onClose}
    >
      <JobForm
        job={job}
        work={{ subnames: 1, records: 2 }}
        submit="Create the biome"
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
        <NameListField
          label="Other members"
          value={form.others}
          checked={others}
          onChange={(text) => edit({ others: text })}
        />
      </JobForm>
    </Dialog>
  );
}
