import * as z from "zod";
import { endpointSettingsSchema, MOST_SKILLS, type Skill, skillSchema } from "./endpoint";

/** Changes to single skills. Unlike a whole list, they leave what another device has done to the rest. */
export const skillEditsSchema = z.object({
  add: z
    .array(skillSchema.omit({ id: true }))
    .max(MOST_SKILLS)
    .default([]),
  change: z
    .array(skillSchema.partial().required({ id: true }))
    .max(MOST_SKILLS)
    .default([]),
  remove: z.array(skillSchema.shape.id).max(MOST_SKILLS).default([]),
});
export type SkillEdits = z.infer<typeof skillEditsSchema>;

/** Only what is to change. */
export const endpointEditsSchema = endpointSettingsSchema
  .extend({ skillEdits: skillEditsSchema })
  .partial()
  .strict();
export type EndpointEdits = z.infer<typeof endpointEditsSchema>;

/** An id from the skill's name, which no other skill has. */
function freeId(name: string, skills: Skill[]): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  const stem = words?.join("-").slice(0, 90) ?? "skill";
  const taken = new Set(skills.map(({ id }) => id));
  let id = stem;
  for (let count = 2; taken.has(id); count++) id = `${stem}-${count}`;
  return id;
}

/** A skill keeps its id, since callers may know it. */
export function applySkillEdits(
  current: Skill[],
  { add, change, remove }: SkillEdits,
): { skills: Skill[] } | { refused: string } {
  if (change.some(({ id }) => !current.some((skill) => skill.id === id)))
    return { refused: "A skill that you changed has been removed elsewhere. Save again to add it back." };
  const skills = current
    .filter(({ id }) => !remove.includes(id))
    .map((skill) => ({ ...skill, ...change.find(({ id }) => id === skill.id) }));
  for (const skill of add) skills.push({ id: freeId(skill.name, skills), ...skill });
  return skills.length > MOST_SKILLS ? { refused: `A card has at most ${MOST_SKILLS} skills.` } : { skills };
}
