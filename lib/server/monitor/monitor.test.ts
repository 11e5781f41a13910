import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_ENDPOINT_SETTINGS, tokenSuffix } from "@/lib/a2a/endpoint";
import { hasEnded } from "@/lib/a2a/task/events";
import { buildTaskView } from "@/lib/a2a/task/view";
import {
  describeEndpointChange,
  describeHomeChannelChange,
  describePeerChange,
} from "../agents/describe-changes";
import { readEndpoint, saveEndpoint } from "../agents/endpoints";
import { createToken } from "../agents/tokens";
import { listCallerTasks } from "../tasks/list";
import { createOutboundMessage, startOutboundTask } from "../tasks/outbound";
import { readTaskEvents } from "../tasks/task";
import { OWNER, submitText, testLog } from "../tasks/task-log.fixture";
import { readAuditPage } from "./audit";
import { readMonitor, testScope } from "./monitor.fixture";
import { TaskSelection } from "./selection";
import { readAgentTaskCounts } from "./task-queries";

const ENDINGS = {
  queued: () => {},
  canceled: (change) => change.cancel("operator"),
  rejected: (change) => change.answer({ type: "finish", state: "rejected" }),
  completed: (change) => change.answer({ type: "finish", state: "completed", text: "Done" }),
};

const call = (log, name) =>
  log.write((batch) =>
    startOutboundTask(batch, { ...OWNER, name, peer: name }, createOutboundMessage([{ text: "Hi" }])),
  );

test("for any filter, the list, the counts, the chart and select-all have the same tasks", async () => {
  const { db, log } = await testLog();
  const choices = {
    endpointId: fc.constantFrom("own", "demo", "stranger"),
    caller: fc.constantFrom("local", "token"),
    state: fc.constantFrom(...Object.keys(ENDINGS)),
  };
  const text = fc.constantFrom("red apple", "green apple", "red pear");
  const tasks = fc.sample(fc.record({ ...choices, text, late: fc.boolean() }), 400);
  await Promise.all(
    tasks.map(async (each) => {
      const { endpointId, caller } = each;
      each.id = (await submitText(log, each.text, { endpointId, caller })).task.id;
      await log.change(each.id, (change) => change.detach(each.late ? "window" : "hang-up"));
      await log.change(each.id, ENDINGS[each.state]);
    }),
  );
  const sights = [testScope("own"), testScope("demo", {}, { callers: ["local"] })];
  const visible = tasks
    .filter(({ endpointId, caller }) => endpointId === "own" || (endpointId === "demo" && caller === "local"))
    .sort((a, b) => (a.id < b.id ? 1 : -1));
  const search = fc.constantFrom("RED", "apple", "red apple", "plum", "gr");
  const filters = fc.record({ caller: choices.caller, state: choices.state, search }, { requiredKeys: [] });
  const ids = (list) => list.map(({ id }) => id);

  for (const filter of fc.sample(filters, 40)) {
    const words = filter.search?.toLowerCase().split(" ") ?? [];
    const anyState = visible.filter(
      ({ caller, text }) =>
        caller === (filter.caller ?? caller) && words.every((word) => text.includes(word)),
    );
    const wanted = anyState.filter(({ state }) => state === (filter.state ?? state));
    const shown = await readMonitor(db, filter, sights);
    expect(ids(shown.rows)).toEqual(ids(wanted));
    expect(shown.activity.map(({ state }) => state)).toEqual(wanted.map(({ state }) => state));
    expect(new Set(shown.unfinished)).toEqual(new Set(ids(wanted.filter(({ state }) => !hasEnded(state)))));
    expect(shown.outlasted).toBe(wanted.filter(({ late }) => late).length);
    for (const state of Object.keys(ENDINGS))
      expect(shown.counts[state] ?? 0).toBe(anyState.filter((task) => task.state === state).length);
    // A short page of a common word is read without the index.
    const { rows } = await (await TaskSelection.open(db, sights, filter)).newest(3);
    expect(ids(rows)).toEqual(ids(wanted.slice(0, 3)));
  }
});

test("a reply window is given only where all the filter's callers have the same one", async () => {
  const { db, log } = await testLog();
  const { id } = await createToken(db, "agent", { label: "hasty", replyWindow: 2 });
  await submitText(log, "a", { caller: id });
  await submitText(log, "b");
  await submitText(log, "c", { endpointId: "other" });
  const [agent, other] = [testScope("agent", { replyWindow: 60 }), testScope("other")];
  const windowOf = async (filter, ...sights) => (await readMonitor(db, filter, sights)).replyWindow;
  expect([
    await windowOf({ caller: id }, agent, other),
    await windowOf({ caller: "local" }, agent),
    await windowOf({}, other),
    await windowOf({}, agent),
    await windowOf({ caller: "local" }, agent, other),
  ]).toEqual([2, 60, 300, null, null]);
});

test("no label makes a task outbound, and no peer's name gives a caller its tasks", async () => {
  const { db, log } = await testLog();
  const { id } = await createToken(db, "agent", { label: "to do app" });
  await submitText(log, "Hi", { caller: id });
  await call(log, "local");
  await call(log, "do app");
  expect((await readMonitor(db)).rows).toMatchObject([
    { direction: "outbound", peer: "do app" },
    { direction: "outbound", peer: "local" },
    { direction: "inbound", caller: "to do app", peer: null },
  ]);
  expect(await readMonitor(db, { peer: "do app" })).toMatchObject({ rows: [{}], counts: { working: 1 } });
  expect(await readAgentTaskCounts(db, [testScope()], 300)).toMatchObject([
    { callers: [{ id }], peers: [{}, {}] },
  ]);
  expect((await listCallerTasks(db, OWNER, { size: 10 })).total).toBe(0);
});

test("a long reason is kept whole, from the operator and from a peer", async () => {
  const { db, log } = await testLog();
  const reason = `${"Because. ".repeat(1000)}The end`;
  const [{ task }, sent] = [await submitText(log, "Hi"), await call(log, "peer")];
  await log.change(task.id, (change) => change.answer({ type: "finish", state: "rejected", reason }));
  const word = { state: "rejected", reply: "", artifacts: [], note: reason, findings: [] };
  await log.change(sent.id, (change) => change.applyPeerResult(word));
  for (const { id } of [task, sent])
    expect(buildTaskView(await readTaskEvents(db, id)).status.note).toBe(reason);
});

test("the audit log tells apart tokens with one label, and is searched in any case and accent", async () => {
  const { db, log } = await testLog();
  const tokens = [];
  for (const label of ["Büro", "buro", "operator", "Solo"])
    tokens.push(await createToken(db, "agent", { label }));
  const note = { endpoint_id: "agent", address: "127.0.0.1", action: "call", outcome: "ok", task_id: null };
  for (const { id, label } of tokens) await log.audit({ ...note, caller: id, actor: label, detail: "" });
  for (const detail of ["Added Übersetzer.", "Name: “a” → “b”.", "Name: “b” → “c”.", "Name: “c” → “d”."])
    await log.audit({ ...note, caller: "0xAb", actor: "operator", detail });
  const read = async (search, size?) => (await readAuditPage(db, [testScope()], { search }, size)).rows;
  const marked = tokens.slice(0, 3).map(({ id, label }) => `${label} ${tokenSuffix(id)}`);
  expect(
    (await read(""))
      .map(({ actor }) => actor)
      .reverse()
      .slice(0, 5),
  ).toEqual([...marked, "Solo", "operator"]);
  expect(await read("BÜRO")).toHaveLength(2);
  expect(await read(marked[0])).toMatchObject([{ tokenId: tokens[0].id }]);
  expect(await read("ubersetzer", 1)).toMatchObject([{ account: "0xAb", detail: "Added Übersetzer." }]);
});

test("a change is described with both values, and with no secret", () => {
  const before = {
    ...DEFAULT_ENDPOINT_SETTINGS,
    skills: [{ id: "a", name: "Maps", description: "", tags: [] }],
  };
  expect(describeEndpointChange(before, { ...before, inbound: "off", replyWindow: 5, skills: [] })).toBe(
    "Inbound guard: filter → off. Reply window: the default → 5 s. Removed the skill “Maps”.",
  );
  expect(describeEndpointChange(before, structuredClone(before))).toBe("");
  const peer = {
    name: "Sky",
    address: "http://a.test/?key=secret",
    description: "",
    timeout: null,
    hasToken: true,
  };
  expect(
    describePeerChange(peer, { name: "sky", address: "http://b.test/?key=secret", token: "secret" }),
  ).toBe("Sky. Address: http://a.test/ → http://b.test/. Token replaced.");
  const home = { service: "slack", chat: "1", token: "secret", exchanges: true };
  expect(describeHomeChannelChange(home, { ...home, token: "secret 2", exchanges: false })).toBe(
    "Bot token changed. Mirror every exchange: on → off.",
  );
});

test("concurrent saves of different settings are all kept", async () => {
  const { db } = await testLog();
  const read = () => readEndpoint({ db }, "shop.eth", {});
  const stale = await read();
  const changes = [{ name: "Shop" }, { description: "Maps" }, { inbound: "off" }, { enabled: true }];
  await Promise.all(changes.map((each) => saveEndpoint(db, stale, each)));
  expect((await read()).settings).toMatchObject(Object.assign({}, ...changes));
});
