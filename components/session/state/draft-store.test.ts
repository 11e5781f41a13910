import { expect, test } from "vitest";
import { createDraftStore } from "./draft-store";

test("all stored drafts load ahead of their forms, and none replaces newer typing", async () => {
  const rows = { first: "Stored", second: "Stored too" };
  const store = { ids: () => Object.keys(rows), get: async (_, id) => rows[id], put: () => false };
  const [drafts, owner] = [createDraftStore(() => store), { name: "a.eth" }];
  drafts.set(owner, "second", "Typed");
  await expect.poll(() => drafts.state.getState()["a.eth second"].saved).toBe(false);

  await drafts.loadAll(owner);
  expect([drafts.get(owner, "first"), drafts.get(owner, "second")]).toEqual(["Stored", "Typed"]);
});
