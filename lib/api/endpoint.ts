import * as z from "zod";
import {
  endpointSettingsSchema,
  endpointViewSchema,
  MAX_SKILLS,
  newTokenSchema,
  type Skill,
  skillSchema,
  tokenInfoSchema,
} from "@/lib/a2a/endpoint";
import { agentParams, agentRoute, type HttpMethod, route } from "./route";

const skillList = <Item extends z.ZodType>(item: Item) => z.array(item).max(MAX_SKILLS).default([]);

/** Edits to single skills. Unlike replacing the list, they keep another device's changes to the others. */
export const skillEditsSchema = z.object({
  add: skillList(skillSchema.omit({ id: true })),
  change: skillList(skillSchema.partial().required({ id: true })),
  remove: skillList(skillSchema.shape.id),
});
export type SkillEdits = z.infer<typeof skillEditsSchema>;

/** A partial update: fields that are left out keep their values. */
export const endpointEditsSchema = endpointSettingsSchema
  .extend({ skillEdits: skillEditsSchema })
  .partial()
  .strict();
export type EndpointEdits = z.infer<typeof endpointEditsSchema>;

export const endpointApi = {
  read: agentRoute("GET", "endpoint", { response: endpointViewSchema }),
  edit: agentRoute("PATCH", "endpoint", { body: endpointEditsSchema, response: endpointViewSchema }),
  /** While an agent is paused, its tasks and sealed messages wait. Turns that have begun go on. */
  pause: agentRoute("PUT", "paused", {
    body: z.object({ paused: z.boolean() }),
    response: endpointViewSchema,
  }),
  createToken: agentRoute("POST", "tokens", {
    body: newTokenSchema,
    response: tokenInfoSchema.extend({ token: z.string(), url: z.string() }),
  }),
  revokeToken: route("DELETE", "/api/agents/[name]/tokens/[id]", {
    params: agentParams.extend({ id: z.string() }),
    response: endpointViewSchema,
  }),
};

/** The A2A standard defines these routes' bodies and errors, and `lib/a2a/dialects` parses them. */
const a2aRoute = (method: HttpMethod) =>
  route(method, "/api/a2a/[name]/[[...path]]", {
    params: z.object({ name: z.string(), path: z.array(z.string()).default([]) }),
    fastPath: method === "POST",
  });

export const a2aApi = { get: a2aRoute("GET"), post: a2aRoute("POST"), delete: a2aRoute("DELETE") };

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
