import { sql } from "kysely";
import { expect, test } from "vitest";
import { readEndpoint } from "../agents/endpoints";
import { MAX_TOKENS } from "../agents/tokens";
import { withLastKnownFallback } from "../chain/last-known";
import { parseSettings } from "../config/settings";
import { openDatabase } from "../db/database";
import { testDatabase } from "../db/database.fixture";
import { TaskLog } from "../tasks/task-log";
import { SECRET } from "../tasks/task-log.fixture";
import { readSettingsRoute, writeSettingsRoute } from "./account";
import { createTokenRoute, editEndpointRoute, readEndpointRoute } from "./endpoint";

const SEALED = { revision: 0, sealed: { nonce: "A".repeat(32), ciphertext: "AAAA" } };

/** A session of 0xa. Look-ups of a.eth give `chain.cached`, or `chain.address` if they are fresh. */
async function testSession({ signedIn = ["0xa"], allowed = "*" } = {}) {
  const db = await testDatabase();
  const chain = { address: "0xa", cached: "0xa", isDown: false, check: async () => !chain.isDown };
  const lookUp = async (_, options) => ({
    owner: "0xo",
    address: options?.fresh ? chain.address : chain.cached,
  });
  const context = {
    db,
    secret: SECRET,
    taskLog: new TaskLog(db, { secret: SECRET }),
    config: { demoAgents: [] },
    settings: parseSettings({ HERMES_ALLOWED_NAMES: allowed }),
    sessions: { addressesOf: async () => signedIn },
    lookUpOwner: withLastKnownFallback(lookUp, chain),
    chainOutage: chain,
    isInherited: async () => false,
    client: { origin: "http://localhost", address: "127.0.0.1" },
  };
  /** Resolves to "ok", or to the error's status or name. */
  function call(handler, json = {}) {
    const request = { headers: new Headers(), body: { values: () => [Buffer.from(JSON.stringify(json))] } };
    request.headers.set("content-length", `${JSON.stringify(json).length}`);
    return handler.run({ ...context, request }, { name: "a.eth" }).then(
      () => "ok",
      (error) => error.status ?? error.name,
    );
  }
  const grants = () =>
    Promise.all([
      call(createTokenRoute, { label: "new" }),
      call(editEndpointRoute, { enabled: true }),
      call(editEndpointRoute, { localCallers: true }),
      call(readSettingsRoute),
      call(writeSettingsRoute, SEALED),
    ]).then((outcomes) => [...new Set(outcomes)]);
  return { chain, call, grants };
}

test.each([[[]], [["0xb"]]])("a session of %j gets 401, before its body is looked at", async (signedIn) => {
  const { call, grants } = await testSession({ signedIn });
  expect([await call(readEndpointRoute), await call(createTokenRoute), ...(await grants())]).toEqual([
    401, 401, 401,
  ]);
});

test("a new key is let in at once, though the cache has the old one", async () => {
  const { chain, call, grants } = await testSession();
  chain.cached = "0xold";
  expect([await call(readEndpointRoute), await call(createTokenRoute), ...(await grants())]).toEqual([
    "ok",
    400,
    "ok",
  ]);
});

test("a key that was rotated away can grant nothing, even while the cache has it", async () => {
  const { chain, grants } = await testSession();
  chain.address = "0xnew";
  expect(await grants()).toEqual([401]);
});

test("in a chain outage the last known owner can read and revoke, but not grant", async () => {
  const { chain, call, grants } = await testSession();
  await call(readEndpointRoute);
  chain.isDown = true;
  expect([await call(readEndpointRoute), await call(editEndpointRoute, { enabled: false })]).toEqual([
    "ok",
    "ok",
  ]);
  expect(await grants()).toEqual(["ChainUnavailableError"]);
});

test("a name that the console does not serve has settings, but no endpoint", async () => {
  const { call } = await testSession({ allowed: "b.eth" });
  expect([await call(writeSettingsRoute, SEALED), await call(readEndpointRoute)]).toEqual(["ok", 403]);
});

test("concurrent requests cannot pass the limit on tokens", async () => {
  const { call } = await testSession();
  const requests = Array.from({ length: MAX_TOKENS + 2 }, () => call(createTokenRoute, { label: "one" }));
  expect((await Promise.all(requests)).filter((outcome) => outcome !== "ok")).toEqual([409, 409]);
});

test("the default agent's endpoint is on even if the database cannot store that", async () => {
  const db = await openDatabase(":memory:");
  await sql`pragma query_only = on`.execute(db);
  const store = { db, defaultAgent: "a.eth", isInherited: async () => false };
  const endpoint = await readEndpoint(store, "a.eth", { owner: "0xo", address: "0xa" });
  expect(endpoint).toMatchObject({ stored: true, settings: { enabled: true } });
});
