import { RecordJobView, useRecordJob } from "@/components/records/record-job";
import type { ValidBiomeView } from "@/components/session/biomes/use-biomes";
import { useDraft } from "@/components/session/hooks/use-draft";
import { useAgent } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { TextArea } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { PageBody, Section } from "@/components/ui/page-layout";
import { Markdown } from "@/components/ui/text/markdown";
import type { Identity } from "@/lib/client/agent";
import type { RecordWrite } from "@/lib/client/records/writes";
import type { Charter } from "@/lib/protocol/biome-change";
import { sameJson } from "@/lib/protocol/canonical-json";
import { readTeam } from "@/lib/protocol/team";
import { formatCharterRules, parseCharterRules } from "./charter-rules";

export function CharterTab({ biome }: { biome: ValidBiomeView }) {
  const { document } = biome.current;
  const { goal, ownerEns } = document;
  // The Team tab shows and edits a valid `team` rule.
  const { team, ...others } = document.rules;
  const [rules, hiddenRules] = readTeam(document) ? [others, { team }] : [document.rules, {}];
  const owner = useAgent(ownerEns);
  return (
    <PageBody narrow>
      {owner ? (
        <CharterForm
          name={biome.name}
          owner={owner.identity}
          charter={{ goal, rules }}
          hiddenRules={hiddenRules}
        />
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
          {formatCharterRules(rules) || "None are set."}
        </p>
      </Section>
    </>
  );
}

/** Holds only the edited fields, so that publishing keeps another device's edit of the other field. */
type CharterDraft = { from: Charter; goal?: string; rules?: string };

type FormProps = { name: string; owner: Identity; charter: Charter; hiddenRules: Charter["rules"] };

function CharterForm({ name, owner, charter, hiddenRules }: FormProps) {
  const id = `charter ${name}`;
  const [edit, setEdit] = useDraft<CharterDraft>(owner, id);
  const published = { goal: charter.goal, rules: formatCharterRules(charter.rules) };
  const { goal = published.goal, rules = published.rules, from = charter } = edit ?? {};
  const [goalEdited, rulesEdited] = [goal !== published.goal, rules !== published.rules];
  function prepareWrite(): RecordWrite {
    const change = {
      ...(goalEdited && { goal: goal.trim() }),
      ...(rulesEdited && { rules: { ...hiddenRules, ...parseCharterRules(rules) } }),
    };
    return {
      kind: "change-biome",
      name,
      agent: owner.name,
      change,
      from: { ...charter, rules: { ...charter.rules, ...hiddenRules } },
    };
  }
  const job = useRecordJob(id, prepareWrite, { owner });
  const edited = goalEdited || rulesEdited;
  const hasConflict =
    !job.busy &&
    ((goalEdited && from.goal !== charter.goal) || (rulesEdited && !sameJson(from.rules, charter.rules)));

  function change(part: "goal" | "rules", text: string): void {
    const base = edit?.[part] === undefined ? { ...from, [part]: charter[part] } : from;
    const next = { ...edit, from: base, [part]: text === published[part] ? undefined : text };
    setEdit((next.goal ?? next.rules) === undefined ? undefined : next);
  }

  return (
    <>
      <Section
        title="Charter"
        description="Anyone can read a biome’s goal and rules. What is private belongs in the Animus."
      >
        <TextArea label="Goal" value={goal} readOnly={job.busy} onChange={(value) => change("goal", value)} />
        <TextArea
          label="Rules"
          rows={8}
          hint="Plain text, or a JSON object."
          className="font-mono sm:text-[13px]"
          value={rules}
          readOnly={job.busy}
          onChange={(value) => change("rules", value)}
        />
        {hasConflict && (
          <Notice tone="warn">
            The charter changed while you were editing. It now reads as below, and publishing replaces the
            parts that you edited.
          </Notice>
        )}
        <RecordJobView job={job} work={{ records: 2 }}>
          <div className="flex justify-end gap-2">
            {edited && <Button onClick={() => setEdit(undefined)}>Discard</Button>}
            <ActionButton action={job} variant="primary" disabled={job.busy || !edited}>
              Publish
            </ActionButton>
          </div>
        </RecordJobView>
      </Section>
      {hasConflict && <CharterText {...charter} />}
    </>
  );
}
