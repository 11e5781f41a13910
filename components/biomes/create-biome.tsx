import { useRouter } from "next/navigation";
import { type FormEvent, useState } from "react";
import { useParents } from "@/components/agents/use-parents";
import { JobView, useJob } from "@/components/chain/job";
import { useAgent, useDesk } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { paths } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, SelectField, TextArea, TextField } from "@/components/ui/field";
import { createBiomeSteps } from "@/lib/client/biomes/steps";
import { parseNameUnder } from "@/lib/protocol/names";
import { NameListField } from "./name-list-field";
import { parseRules } from "./rules";
import { useCheckedNames } from "./use-checked-names";

export function CreateBiomeDialog({ onClose }: { onClose(): void }) {
  const { agents, wallet, network } = useDesk();
  const own = agents.map(({ identity }) => identity.name);
  const [parent = "eth"] = useParents();
  const [form, setForm] = useState({
    name: "",
    goal: "",
    rules: "",
    others: "",
    owner: useActingAs()?.identity.name ?? own[0] ?? "",
  });
  const [ticked, setTicked] = useState<string[]>([]);
  const owner = useAgent(form.owner);
  const others = useCheckedNames(form.others);
  const job = useJob();
  const router = useRouter();
  const bind = (field: keyof typeof form) => ({
    value: form[field],
    onChange: (event: { target: { value: string } }) => setForm({ ...form, [field]: event.target.value }),
  });

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (!owner) return;
    const nameOf = () => parseNameUnder(form.name, parent);
    job.start(
      async () => {
        const draft = {
          goal: form.goal.trim(),
          rules: parseRules(form.rules),
          members: [...ticked, ...others.names],
        };
        await network.faucet?.(wallet.address);
        return createBiomeSteps({ owner, writer: wallet, name: nameOf() }, draft);
      },
      () => router.push(paths.biome(nameOf())),
    );
  }

  return (
    <Dialog
      title="Create a biome"
      description="Its goal, rules and members are public. Its posts are not."
      onClose={onClose}
    >
      <JobView job={job} work={{ subnames: 1, records: 2 }}>
        <form onSubmit={submit} className="flex flex-col gap-4">
          <TextField
            label="Name"
            placeholder="research"
            required
            hint={`A label becomes a name under ${parent}.`}
            {...bind("name")}
          />
          <TextArea label="Goal" rows={2} placeholder="What is this group for?" {...bind("goal")} />
          <TextArea
            label="Rules"
            rows={2}
            placeholder="Optional: plain words, or a JSON object"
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
                      setTicked(on ? [...ticked, name] : ticked.filter((other) => other !== name))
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
            onChange={(text) => setForm({ ...form, others: text })}
          />
          <Button
            type="submit"
            look="primary"
            className="self-end"
            disabled={job.busy || others.checking || others.problems.length > 0}
          >
            Create the biome
          </Button>
        </form>
      </JobView>
    </Dialog>
  );
}
