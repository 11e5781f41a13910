import { parseTagList } from "@/components/ui/field-parsers";
import type { Skill } from "@/lib/a2a/endpoint";

export type SkillInput = Record<"name" | "description" | "tags", string>;

/**
 * Unsaved changes to one skill. `key` is a saved skill's id, or a random id for a new skill. `base` is the
 * skill as it was when editing began, kept in case another device removes it.
 */
export type SkillDraft = { key: string; base: SkillInput; edits: Partial<SkillInput>; removed?: true };

export const BLANK_SKILL: SkillInput = { name: "", description: "", tags: "" };

const toSkillInput = ({ name, description, tags }: Skill): SkillInput => ({
  name,
  description,
  tags: tags.join(", "),
});

const isSaved = (saved: Skill[], { key }: SkillDraft): boolean => saved.some(({ id }) => id === key);

/** The saved skills with the user's edits applied, followed by the unsaved ones. */
export function applySkillDrafts(saved: Skill[], drafts: SkillDraft[]): (SkillInput & { key: string })[] {
  const kept = saved.flatMap((skill) => {
    const draft = drafts.find(({ key }) => key === skill.id);
    return draft?.removed ? [] : { key: skill.id, ...toSkillInput(skill), ...draft?.edits };
  });
  const unsaved = drafts.filter((draft) => !draft.removed && !isSaved(saved, draft));
  return [...kept, ...unsaved.map(({ key, base, edits }) => ({ key, ...base, ...edits }))];
}

export function editSkillDraft(
  saved: Skill[],
  drafts: SkillDraft[],
  key: string,
  edits: Partial<SkillInput>,
): SkillDraft[] {
  const skill = saved.find(({ id }) => id === key);
  const index = drafts.findIndex((draft) => draft.key === key);
  const before = drafts[index] ?? { key, base: skill ? toSkillInput(skill) : BLANK_SKILL, edits: {} };
  const differing = Object.entries({ ...before.edits, ...edits }).filter(
    ([field, value]) => !skill || value !== Reflect.get(toSkillInput(skill), field),
  );
  const after = skill && differing.length === 0 ? [] : [{ ...before, edits: Object.fromEntries(differing) }];
  return index < 0 ? [...drafts, ...after] : drafts.toSpliced(index, 1, ...after);
}

export function stageSkillRemoval(saved: Skill[], drafts: SkillDraft[], key: string): SkillDraft[] {
  const removal: SkillDraft = { key, base: BLANK_SKILL, edits: {}, removed: true };
  return [...drafts.filter((draft) => draft.key !== key), ...(isSaved(saved, removal) ? [removal] : [])];
}

/** Converts drafts to unvalidated input for `skillEditsSchema`. New skills left blank are dropped. */
export function toSkillEdits(saved: Skill[], drafts: SkillDraft[]) {
  const withParsedTags = ({ tags, ...rest }: Partial<SkillInput>) => ({
    ...rest,
    ...(tags !== undefined && { tags: parseTagList(tags) }),
  });
  const kept = drafts.filter(({ removed }) => !removed);
  return {
    add: kept
      .filter((draft) => !isSaved(saved, draft))
      .map(({ base, edits }) => ({ ...base, ...edits }))
      .filter((skill) => Object.values(skill).join("").trim() !== "")
      .map(withParsedTags),
    change: kept
      .filter((draft) => isSaved(saved, draft))
      .map(({ key, edits }) => ({ id: key, ...withParsedTags(edits) })),
    remove: drafts.filter(({ removed }) => removed).map(({ key }) => key),
  };
}
