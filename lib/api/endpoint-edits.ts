import * as z from "zod";
import { endpointSettingsSchema, MAX_SKILLS, type Skill, skillSchema } from "@/lib/a2a/endpoint";

/** Edits to single skills. Unlike replacing the list, they keep another device's changes to the others. */
export const skillEditsSchema = z.object({
  add: z
    .array(skillSchema.omit({ id: true }))
    .max(MAX_SKILLS)
    .default([]),
  change: z
    .array(skillSchema.partial().required({ id: true }))
    .max(MAX_SKILLS)
    .default([]),
  remove: z.array(skillSchema.shape.id).max(MAX_SKILLS).default([]),
});
export type SkillEdits = z.infer<typeof skillEditsSchema>;

/** A partial update: fields that are left out keep their values. */
export const endpointEditsSchema = endpointSettingsSchema
  .extend({ skillEdits: skillEditsSchema })
  .partial()
  .strict();
export type EndpointEdits = z.infer<typeof endpointEditsSchema>;

/** Derives an id from the skill's name, adding a number if that id is taken. */
function uniqueSkillId(name: string, skills: Skill[]): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  const stem = words?.join("-").slice(0, 90) ?? "skill";
  const taken = new Set(skills.map(({ id }) => id));
  let id = stem;
  for (let count = 2; taken.has(id); count++) id = `${stem}-${count}`;
  return id;
}

/** A renamed skill keeps its id, because callers may refer to it. */
export function applySkillEdits(
  current: Skill[],
  { add, change, remove }: SkillEdits,
): { skills: Skill[] } | { refused: string } {
  if (change.some(({ id }) => !current.some((skill) => skill.id === id)))
    return { refused: "A skill that you changed has been removed elsewhere. Save again to add it back." };
  const skills = current
    .filter(({ id }) => !remove.includes(id))
    .map((skill) => ({ ...skill, ...change.find(({ id }) => id === skill.id) }));
  for (const skill of add) skills.push({ id: uniqueSkillId(skill.name, skills), ...skill });
  return skills.length > MAX_SKILLS ? { refused: `A card has at most ${MAX_SKILLS} skills.` } : { skills };
}
