import { expect, test } from "vitest";
import { applySkillEdits, skillEditsSchema } from "@/lib/api/endpoint";
import { applySkillDrafts, editSkillDraft, stageSkillRemoval, toSkillEdits } from "./skill-drafts";

const skill = (id, more = {}) => ({ id, name: id, description: "", tags: [], ...more });
const SAVED = [skill("maps"), skill("routes")];

const save = (stored, seen, drafts) =>
  applySkillEdits(stored, skillEditsSchema.parse(toSkillEdits(seen, drafts)));

test("saving keeps another device's edits to other skills, and to other fields of the same skill", () => {
  let drafts = editSkillDraft(SAVED, [], "maps", { tags: "travel; #print" });
  drafts = stageSkillRemoval(SAVED, drafts, "routes");
  drafts = editSkillDraft(SAVED, drafts, "new 1", { name: "Web Search" });
  drafts = editSkillDraft(SAVED, drafts, "new 2", {});
  const stored = [skill("maps", { description: "Theirs" }), skill("routes"), skill("web-search")];
  expect(save(stored, SAVED, drafts).skills).toEqual([
    skill("maps", { description: "Theirs", tags: ["travel", "print"] }),
    skill("web-search"),
    skill("web-search-2", { name: "Web Search" }),
  ]);
});

test("an edit to a skill removed elsewhere is refused but stays shown, and saving again restores it", () => {
  const drafts = editSkillDraft(SAVED, [], "maps", { description: "Mine" });
  const stored = [skill("routes")];
  expect(save(stored, SAVED, drafts)).toHaveProperty("refused");
  expect(applySkillDrafts(stored, drafts).at(-1)).toMatchObject({ name: "maps", description: "Mine" });
  expect(save(stored, stored, drafts).skills).toEqual([
    skill("routes"),
    skill("maps", { description: "Mine" }),
  ]);
});

test("a reverted edit, or a new skill that is removed again, leaves no draft", () => {
  expect(
    editSkillDraft(SAVED, editSkillDraft(SAVED, [], "maps", { name: "map" }), "maps", { name: "maps" }),
  ).toEqual([]);
  expect(stageSkillRemoval(SAVED, editSkillDraft(SAVED, [], "new 1", { name: "?" }), "new 1")).toEqual([]);
});
