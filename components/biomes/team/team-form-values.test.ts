import { expect, test } from "vitest";
import { parseTeamFields, toTeamFields } from "./team-form-values";

const biome = { ownerEns: "a.eth", rules: {}, members: ["a.eth", "b.eth", "c.eth"].map((ens) => ({ ens })) };
const parse = (fields) => parseTeamFields({ ...toTeamFields(biome), ...fields }, biome);

test("a team's form reads times as people type them, and gives back what it was filled from", () => {
  const { team } = parse({ deadline: " 5 Min ", quorum: " 1", skipped: ["c.eth"] });
  expect(team).toEqual({ lead: "a.eth", mode: "quorum", deadline: 300, quorum: 1, respondents: ["b.eth"] });
  expect(parse(toTeamFields({ ...biome, rules: { team } })).team).toEqual(team);
});

test.each([{ deadline: "" }, { deadline: "soon" }, { quorum: "0" }, { quorum: "3" }, { quorum: "1.5" }])(
  "%j is refused",
  (fields) => {
    const { team, errors } = parse(fields);
    expect([team, errors[Object.keys(fields)[0]]]).toEqual([undefined, expect.stringMatching(/^Expected/)]);
  },
);
