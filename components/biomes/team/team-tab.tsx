import { RecordJobView, useRecordJob } from "@/components/records/record-job";
import type { ValidBiomeView } from "@/components/session/biomes/use-biomes";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { useAgent } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { Checkbox, SelectField, TextField } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { PageBody, Section } from "@/components/ui/page-layout";
import type { Identity } from "@/lib/client/agent";
import { type BiomeDocument, hasMember } from "@/lib/protocol/biome";
import { readTeam, TEAM_MODES, type Team } from "@/lib/protocol/team";
import { describeTeam, parseTeamFields, toTeamFields } from "./team-form-values";

const ABOUT = "A team answers a question with one result. Anyone can read these settings.";

const MODES: Record<Team["mode"], [title: string, about: string]> = {
  quorum: ["Quorum", "Every member answers by itself, and the lead sums the answers up."],
  delegate: ["Delegate", "The lead chooses whom to ask. Say in its Anima who handles what."],
};

export function TeamTab({ biome }: { biome: ValidBiomeView }) {
  const { document } = biome.current;
  const owner = useAgent(document.ownerEns);
  const team = readTeam(document);
  return (
    <PageBody narrow>
      <Section title="Team" description={ABOUT}>
        {!team && document.rules.team !== undefined && (
          <Notice tone="warn">
            Its team settings are not valid, or its lead is no longer a member, so it answers no questions.
          </Notice>
        )}
        {owner ? (
          <TeamForm owner={owner.identity} biome={document} />
        ) : (
          <p className="wrap-anywhere rounded-xl border p-4">
            {team ? describeTeam(team) : "This biome is not a team."}{" "}
            <span className="text-muted">Only {document.ownerEns}, its owner, can change that.</span>
          </p>
        )}
      </Section>
    </PageBody>
  );
}

function TeamForm({ owner, biome }: { owner: Identity; biome: BiomeDocument }) {
  const { name, goal, rules } = biome;
  const id = `team ${name}`;
  const draft = useFormDraft(owner, id, toTeamFields(biome));
  const values = {
    ...draft.values,
    lead: hasMember(biome, draft.values.lead) ? draft.values.lead : biome.ownerEns,
  };
  const { lead, mode, skipped } = values;
  const { team, errors } = parseTeamFields(values, biome);
  const isTeam = readTeam(biome) !== undefined;
  const members = biome.members.map(({ ens }) => ens);
  const job = useRecordJob(
    id,
    (next: Team | undefined) => {
      const { team: _, ...others } = rules;
      const change = { rules: next ? { ...others, team: next } : others };
      return { kind: "change-biome", name, agent: owner.name, change, from: { goal, rules } };
    },
    { owner },
  );
  const publish = (next: Team | undefined) => ({ ...job, run: () => job.run(next) });
  const setAsked = (member: string, asked: boolean) =>
    draft.edit({ skipped: members.filter((each) => (each === member ? !asked : skipped.includes(each))) });

  return (
    <>
      <fieldset disabled={job.busy} className="min-w-0 space-y-4">
        <SelectField
          label="Lead"
          hint="It writes the result, so it needs a runner."
          options={members}
          {...draft.bind("lead")}
          value={lead}
        />
        <fieldset className="min-w-0">
          <legend className="mb-1.5 font-medium">Mode</legend>
          <div className="grid gap-2 sm:grid-cols-2">
            {TEAM_MODES.map((each) => (
              <label
                key={each}
                className="flex cursor-pointer gap-2.5 rounded-lg border border-line-strong p-3 has-checked:border-accent has-checked:bg-accent-soft/40"
              >
                <input
                  type="radio"
                  name="mode"
                  className="mt-0.5 size-4 shrink-0"
                  checked={mode === each}
                  onChange={() => draft.edit({ mode: each })}
                />
                <span>
                  <span className="font-medium">{MODES[each][0]}</span>
                  <span className="block text-[13px] text-muted">{MODES[each][1]}</span>
                </span>
              </label>
            ))}
          </div>
        </fieldset>
        <div className="grid gap-4 sm:grid-cols-2">
          <TextField
            label="Deadline"
            hint="How long a member gets, such as 90 s or 5 min."
            error={errors.deadline}
            {...draft.bind("deadline")}
          />
          {mode === "quorum" && (
            <TextField
              label="Quorum"
              placeholder="All"
              inputMode="numeric"
              hint="How many answers are enough."
              error={errors.quorum}
              {...draft.bind("quorum")}
            />
          )}
        </div>
        {mode === "quorum" && members.length > 1 && (
          <fieldset className="min-w-0">
            <legend className="font-medium">Who is asked</legend>
            <p className="mb-2 text-[13px] text-muted">
              Leave out people and agents that only read, so that a round does not wait for them.
            </p>
            <div className="wrap-anywhere grid max-h-64 gap-2 overflow-y-auto p-0.5 sm:grid-cols-2">
              {members
                .filter((member) => member !== lead)
                .map((member) => (
                  <Checkbox
                    key={member}
                    label={member}
                    checked={!skipped.includes(member)}
                    onChange={(asked) => setAsked(member, asked)}
                  />
                ))}
            </div>
          </fieldset>
        )}
      </fieldset>
      <RecordJobView job={job} work={{ records: 2 }}>
        <div className="flex flex-wrap justify-end gap-2">
          {isTeam && (
            <ActionButton action={publish(undefined)} variant="danger" className="mr-auto">
              Stop being a team
            </ActionButton>
          )}
          {draft.edited && <Button onClick={draft.discard}>Discard</Button>}
          <ActionButton
            action={publish(team)}
            variant="primary"
            disabled={!team || (isTeam && !draft.edited)}
          >
            {isTeam ? "Publish" : "Make it a team"}
          </ActionButton>
        </div>
      </RecordJobView>
    </>
  );
}
