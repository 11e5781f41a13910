import fc from "fast-check";
import { expect, test } from "vitest";
import { parseNameList } from "./name-list";

const CLEAN = { names: ["bob.eth", "scout.carol.eth", "caf\u00e9.eth"], invalid: [] };

test.each([
  "bob.eth\nscout.carol.eth\ncafé.eth",
  "Research team\r\n\r\nBob.ETH, scout.carol.eth;\r\n\r\n@cafe\u0301.eth, bob.eth\r\n",
  "\ufeffMembers: bob.eth; scout.carol.eth\tcafé.eth.",
  "# Members of lab.eth\n- bob.eth\n* scout.carol.eth\n• café.eth",
  "Members of lab.eth:\n1. bob.eth\n2) scout.carol.eth\n3. café.eth",
  '["bob.eth", "scout.carol.eth", "café.eth"]',
  'name\n"bob.eth",\n,\n“scout.carol.eth”\u00a0| `café.eth`',
])("%j parses to the same names", (pasted) => {
  expect(parseNameList(pasted)).toEqual(CLEAN);
});

test("reports words that are not names", () => {
  expect(parseNameList("bob.eth, carol, bad_name.eth")).toEqual({
    names: ["bob.eth"],
    invalid: ["carol", "bad_name.eth"],
  });
  expect(parseNameList("carol")).toEqual({ names: [], invalid: ["carol"] });
});

test("puts bare labels under a parent", () => {
  expect(parseNameList("Scout; writer\nother.eth", "me.eth").names).toEqual([
    "scout.me.eth",
    "writer.me.eth",
    "other.eth",
  ]);
  expect(parseNameList("007, 42", "me.eth").names).toEqual(["007.me.eth", "42.me.eth"]);
});

test("separators never matter", () => {
  const name = fc.stringMatching(/^[a-z0-9]{1,8}$/).map((label) => `${label}.eth`);
  const separator = fc.constantFrom(",", ", ", ";", "\n", "\r\n\r\n", "\t", " ");
  fc.assert(
    fc.property(fc.array(fc.tuple(name, separator)), (entries) => {
      expect(parseNameList(entries.flat().join(""))).toEqual({
        names: [...new Set(entries.map(([each]) => each))],
        invalid: [],
      });
    }),
  );
});

test("refuses a huge paste", () => {
  expect(() => parseNameList("a.eth ".repeat(60_000))).toThrow("over the limit");
});

test.each([
  ["scout: finds things", ["scout"]],
  ["- scout: finds things, and sorts them\n- writer: writes", ["scout", "writer"]],
  ["1. scout - finds things\n2. writer — writes", ["scout", "writer"]],
  ["scout (finds things), writer (writes)", ["scout", "writer"]],
  ["scout: finds things; writer: writes", ["scout", "writer"]],
  ["Agents: scout, writer", ["scout", "writer"]],
  ["My new team: scout writer", ["scout", "writer"]],
])("%j offers the names, and not the words that describe them", (pasted, labels) => {
  expect(parseNameList(pasted, "me.eth")).toEqual({
    names: labels.map((label) => `${label}.me.eth`),
    invalid: [],
  });
});

test("a description does not hide the full names beside it, and a name that is too long is reported", () => {
  expect(parseNameList("bob.eth: the lead, carol.eth\ndan.eth (new)").names).toEqual([
    "bob.eth",
    "carol.eth",
    "dan.eth",
  ]);
  expect(parseNameList("a".repeat(253), "eth")).toEqual({ names: [], invalid: ["a".repeat(253)] });
});
