import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Section } from "@/components/shell/page";
import { Button, IconButton } from "@/components/ui/button";
import { TextArea, TextField } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import {
  type EndpointSettings,
  endpointSettingsSchema,
  MOST_SKILLS,
  type Skill,
} from "@/lib/a2a/model/endpoint";
import { SaveBar } from "./save-bar";
import { problemOf, skillIds, typedTags } from "./typed";

/** `id` is empty until the skill has been saved. */
type TypedSkill = Omit<Skill, "tags"> & { key: string; tags: string };
type Card = { name: string; description: string; skills: TypedSkill[] };

const cardSchema = endpointSettingsSchema.pick({ name: true, description: true, skills: true });

function parseCard({ skills, ...card }: Card) {
  const filled = skills.filter(({ name, description, tags }) => `${name}${description}${tags}`.trim() !== "");
  const ids = skillIds(filled);
  return cardSchema.safeParse({
    ...card,
    skills: filled.map((skill, index) => ({ ...skill, id: ids[index], tags: typedTags(skill.tags) })),
  });
}

export function CardForm({ name, settings }: { name: string; settings: EndpointSettings }) {
  const [typed, setTyped] = useState<Card>();
  const card = typed ?? {
    ...settings,
    skills: settings.skills.map((skill) => ({ ...skill, key: skill.id, tags: skill.tags.join(", ") })),
  };
  const { skills } = card;
  const change = (changes: Partial<Card>) => setTyped({ ...card, ...changes });
  const add = () =>
    change({
      skills: [...skills, { id: "", key: `${performance.now()}`, name: "", description: "", tags: "" }],
    });
  const parsed = parseCard(card);

  return (
    <Section
      title="Card"
      about="What callers read to learn about this agent. Anyone who can reach the console can read it."
    >
      <TextField
        label="Name"
        placeholder={name}
        maxLength={100}
        value={card.name}
        onChange={(event) => change({ name: event.target.value })}
      />
      <TextArea
        label="Description"
        maxLength={2000}
        value={card.description}
        onChange={(event) => change({ description: event.target.value })}
      />
      {skills.map((skill, index) => (
        <SkillFields
          key={skill.key}
          place={index + 1}
          skill={skill}
          onChange={(changes) => change({ skills: skills.with(index, { ...skill, ...changes }) })}
          onRemove={() => change({ skills: skills.toSpliced(index, 1) })}
        />
      ))}
      <Button icon={Plus} disabled={skills.length >= MOST_SKILLS} onClick={add}>
        Add a skill
      </Button>
      {parsed.error && <Notice tone="warn">{problemOf(parsed)}</Notice>}
      <SaveBar
        name={name}
        what="card"
        edited={typed !== undefined}
        changes={parsed.data}
        onDone={() => setTyped(undefined)}
      />
    </Section>
  );
}

type SkillProps = {
  place: number;
  skill: TypedSkill;
  onChange(changes: Partial<TypedSkill>): void;
  onRemove(): void;
};

function SkillFields({ place, skill, onChange, onRemove }: SkillProps) {
  return (
    <fieldset
      aria-label={`Skill ${place}`}
      className="relative grid gap-3 rounded-xl border p-3.5 sm:grid-cols-2"
    >
      <TextField
        label="Skill"
        maxLength={100}
        value={skill.name}
        onChange={(event) => onChange({ name: event.target.value })}
      />
      <TextField
        label="Tags"
        placeholder="research, sources"
        value={skill.tags}
        onChange={(event) => onChange({ tags: event.target.value })}
      />
      <div className="sm:col-span-2">
        <TextField
          label="What it does"
          maxLength={1000}
          value={skill.description}
          onChange={(event) => onChange({ description: event.target.value })}
        />
      </div>
      <IconButton
        size="small"
        icon={Trash2}
        label="Remove the skill"
        className="absolute top-2.5 right-3"
        onClick={onRemove}
      />
    </fieldset>
  );
}
