import { useState } from "react";
import { JobView, useJob } from "@/components/chain/job";
import { PageBody, Section } from "@/components/shell/page";
import { Markdown } from "@/components/text/markdown";
import { Button } from "@/components/ui/button";
import { TextArea } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { type Charter, sameJson } from "@/lib/client/biomes/change";
import { formatRules, parseRules } from "./rules";
import { type PlanChange, type SoundBiome, useBiomeChange } from "./use-biomes";

export function CharterTab({ biome }: { biome: SoundBiome }) {
  const { goal, rules } = biome.current.document;
  const plan = useBiomeChange(biome);
  return (
    <PageBody narrow>
      {plan ? (
        <CharterForm charter={{ goal, rules }} plan={plan} />
      ) : (
        <CharterText goal={goal} rules={rules} />
      )}
    </PageBody>
  );
}

function CharterText({ goal, rules }: Charter) {
  return (
    <>
      <Section title="Goal">
        <Markdown text={goal || "None is set."} />
      </Section>
      <Section title="Rules">
        <p className="wrap-anywhere whitespace-pre-wrap rounded-xl border p-4 font-mono text-[13px]">
          {formatRules(rules) || "None are set."}
        </p>
      </Section>
    </>
  );
}

type Edit = { from: Charter; goal: string; rules: string };

function CharterForm({ charter, plan }: { charter: Charter; plan: PlanChange }) {
  const [edit, setEdit] = useState<Edit>();
  const job = useJob();
  const shown = edit ?? { from: charter, goal: charter.goal, rules: formatRules(charter.rules) };
  const { from, goal, rules } = shown;
  const [goalEdited, rulesEdited] = [goal !== from.goal, rules !== formatRules(from.rules)];
  const overtaken = !job.busy && !sameJson(from, charter);

  function publish(): void {
    const change = () => ({
      ...(goalEdited && { goal: goal.trim() }),
      ...(rulesEdited && { rules: parseRules(rules) }),
    });
    job.start(
      () => plan(change(), charter),
      () => setEdit(undefined),
    );
  }

  return (
    <>
      <Section
        title="Charter"
        about="Anyone can read a biome’s goal and rules. What is private belongs in the Animus."
      >
        <TextArea
          label="Goal"
          value={goal}
          onChange={(event) => setEdit({ ...shown, goal: event.target.value })}
        />
        <TextArea
          label="Rules"
          rows={8}
          hint="Plain words, or a JSON object."
          className="font-mono sm:text-[13px]"
          value={rules}
          onChange={(event) => setEdit({ ...shown, rules: event.target.value })}
        />
        {overtaken && (
          <Notice tone="warn">
            The charter changed while you were editing. It now reads as below, and publishing replaces the
            parts that you edited.
          </Notice>
        )}
        <JobView job={job} work={{ records: 1 }}>
          <div className="flex justify-end gap-2">
            {edit && <Button onClick={() => setEdit(undefined)}>Discard</Button>}
            <Button look="primary" disabled={job.busy || !(goalEdited || rulesEdited)} onClick={publish}>
              Publish
            </Button>
          </div>
        </JobView>
      </Section>
      {overtaken && <CharterText {...charter} />}
    </>
  );
}
