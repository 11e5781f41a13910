import fc from "fast-check";
import { expect, test } from "vitest";
import { A2A_METHODS, majorMinor } from "./requests";

const parse = (method, params) => A2A_METHODS.get(method).params.safeParse(params);
const message = { messageId: "m", role: "ROLE_USER", parts: [{ text: "Hi" }] };

test("either spelling of a field, and null for one that is not set, read the same", () => {
  const { data } = parse("SendMessage", {
    message: { message_id: "m", role: "ROLE_USER", task_id: null, parts: [{ text: "Hi", url: null }] },
    configuration: { return_immediately: true, history_length: "2" },
  });
  expect(data).toEqual({ message, configuration: { returnImmediately: true, historyLength: 2 } });
});

test("the legacy client's task id names a context", () => {
  const params = { id: "task-001", message: { role: "user", parts: [{ type: "text", text: "Hello!" }] } };
  expect(parse("tasks/send", params).data.message).toMatchObject({
    contextId: "task-001",
    parts: [{ kind: "text", text: "Hello!" }],
  });
});

test.each([
  [{ role: "ROLE_AGENT" }, 'expected "ROLE_USER"'],
  [{ parts: [] }, "expected at least one part"],
  [{ parts: [{ text: "a", url: "b" }] }, "expected exactly one of text, raw, url and data"],
  [{ parts: [{ raw: "not base64!" }] }, "expected base64"],
  [{ parts: Array(1001).fill({ text: "a" }) }, "over the limit of 1000 parts"],
  [{ messageId: "a\u0000b" }, "expected 1 to 256 printable characters"],
])("says what is wrong with message %#", (change, problem) => {
  expect(parse("SendMessage", { message: { ...message, ...change } }).error.issues[0].message).toBe(problem);
});

test("any JSON is taken or refused by any method, and never crashes it", () => {
  const key = fc.constantFrom("message", "parts", "role", "id", "type", "text", "file", "__proto__", "url");
  const json = fc.anything({
    key,
    values: [fc.jsonValue({ maxDepth: 0 }), fc.constant(message)],
    maxDepth: 4,
  });
  fc.assert(
    fc.property(fc.constantFrom(...A2A_METHODS.keys()), json, (method, params) => {
      const { success, error } = parse(method, JSON.parse(JSON.stringify(params)));
      expect(success || error.issues.length > 0).toBe(true);
    }),
    { numRuns: 2000 },
  );
});

test("a version's patch number does not count", () => {
  expect(["1.0.0", " 1.0 ", "0.3", "", null].map(majorMinor)).toEqual([
    "1.0",
    "1.0",
    "0.3",
    undefined,
    undefined,
  ]);
});
