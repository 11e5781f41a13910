import { Plus, Trash2 } from "lucide-react";
import { v4 as uuid } from "uuid";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { Button, IconButton, ignoreRepeatClicks } from "@/components/ui/button";
import { TextArea, TextField } from "@/components/ui/field";
import { firstErrorMessage } from "@/components/ui/field-parsers";
import { Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { type EndpointSettings, MAX_SKILLS, skillSchema } from "@/lib/a2a/endpoint";
import { endpointEditsSchema } from "@/lib/api/endpoint";
import { EndpointSettingsForm } from "./endpoint-settings-form";
import { type EndpointSubject, endpointDraftId } from "./endpoint-subject";
import {
  applySkillDrafts,
  editSkillDraft,
  type SkillDraft,
  type SkillInput,
  stageSkillRemoval,
  toSkillEdits,
} from "./skill-drafts";

type CardFields = { name: string; description: string; skills: SkillDraft[] };

export function AgentCardForm({
  subject,
  settings,
}: {
  subject: EndpointSubject;
  settings: EndpointSettings;
}) {
  const { name, description, skills: saved } = settings;
  const draft = useFormDraft<CardFields>(subject.identity, endpointDraftId("a2a card", subject), {
    name,
    description,
    skills: [],
  });
  const { values, edit, bind } = draft;
  const { skills: skillDrafts, ...fields } = draft.edits;
  const skills = applySkillDrafts(saved, values.skills);
  const changeSkill = (key: string, changes: Partial<SkillInput>) =>
    edit({ skills: editSkillDraft(saved, values.skills, key, changes) });
  const parsed = endpointEditsSchema.safeParse({
    ...fields,
    ...(skillDrafts && { skillEdits: toSkillEdits(saved, skillDrafts) }),
  });

  return (
    <Section
      title="Card"
      description="What callers read to learn about this agent. Anyone who can reach the console can read it."
    >
      <EndpointSettingsForm name={subject.name} what="card" draft={draft} edits={parsed.data}>
        <TextField
          label="Name"
          placeholder={subject.name}
          error={firstErrorMessage(endpointEditsSchema.shape.name.safeParse(values.name))}
          {...bind("name")}
        />
        <TextArea
          label="Description"
          error={firstErrorMessage(endpointEditsSchema.shape.description.safeParse(values.description))}
          {...bind("description")}
        />
        {skills.map((skill, index) => (
          <SkillFields
            key={skill.key}
            position={index + 1}
            skill={skill}
            onChange={(changes) => changeSkill(skill.key, changes)}
            onRemove={() => edit({ skills: stageSkillRemoval(saved, values.skills, skill.key) })}
          />
        ))}
        <Button icon={Plus} disabled={skills.length >= MAX_SKILLS} onClick={() => changeSkill(uuid(), {})}>
          Add a skill
        </Button>
        {parsed.error?.issues[0]?.path[0] === "skillEdits" && (
          <Notice tone="warn">{firstErrorMessage(parsed)}</Notice>
        )}
      </EndpointSettingsForm>
    </Section>
  );
}

type SkillProps = {
  position: number;
  skill: SkillInput;
  onChange(changes: Partial<SkillInput>): void;
  onRemove(): void;
};

function SkillFields({ position, skill, onChange, onRemove }: SkillProps) {
  return (
    <fieldset
      aria-label={`Skill ${position}`}
      className="relative grid gap-3 rounded-xl border p-3.5 sm:grid-cols-2"
    >
      <TextField
        label="Skill"
        error={skill.name ? firstErrorMessage(skillSchema.shape.name.safeParse(skill.name)) : undefined}
        value={skill.name}
        onChange={(name) => onChange({ name })}
      />
      <TextField
        label="Tags"
        placeholder="research, sources"
        value={skill.tags}
        onChange={(tags) => onChange({ tags })}
      />
      <div className="sm:col-span-2">
        <TextField
          label="What it does"
          error={firstErrorMessage(skillSchema.shape.description.safeParse(skill.description))}
          value={skill.description}
          onChange={(description) => onChange({ description })}
        />
      </div>
      <IconButton
        size="small"
        icon={Trash2}
        label="Remove the skill"
        className="absolute top-2.5 right-3"
        onClick={ignoreRepeatClicks(onRemove)}
      />
    </fieldset>
  );
}
