import fc from "fast-check";
import { expect, test } from "vitest";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { discoverCard, findPeerEndpoint } from "./discover";
import { parsePeerTask } from "./parse-task";
import { peerTask, saying, scriptedPeer } from "./peer.fixture";
import { sendToPeer } from "./peer-calls";
import { PeerError } from "./transport";

const options = (more = {}) => ({ allowPrivate: true, signal: AbortSignal.timeout(20_000), ...more });
const withToken = ({ url }, token = "sesame") => options({ credential: { origin: url, token } });

const ask = async ({ url }, access = options()) =>
  (await sendToPeer(await findPeerEndpoint(url, access), [{ text: "Hi" }], {}, access)).snapshot;

test("a card that is only at agent.json, or that needs the token, is found", async () => {
  const older = await scriptedPeer({}, { cardAt: "/.well-known/agent.json" });
  expect(await discoverCard(older.url, options())).toMatchObject({ card: { name: "Peer" }, problems: [] });

  const guarded = await scriptedPeer({}, { token: "sesame" });
  expect(await discoverCard(guarded.url, withToken(guarded))).toMatchObject({
    card: { name: "Peer" },
    problems: [],
  });
  expect((await discoverCard(guarded.url, options())).problems).toEqual([
    { blocks: true, text: expect.stringContaining("It needs a token") },
  ]);
});

test("an answer in the status message, or as a bare message, is the reply", async () => {
  const inStatus = await scriptedPeer({
    SendMessage: () => ({ task: saying("TASK_STATE_COMPLETED", "Seven") }),
  });
  expect(await ask(inStatus)).toMatchObject({ state: "completed", reply: "Seven", note: "" });
  const bare = await scriptedPeer({
    SendMessage: () => ({ message: { role: "ROLE_AGENT", parts: [{ text: "Eight" }] } }),
  });
  expect(await ask(bare)).toMatchObject({ state: "completed", reply: "Eight" });
});

test.each([
  ["message/send", { kind: "text", text: "Hi" }],
  ["tasks/send", { type: "text", text: "Hi" }],
])("a peer that knows only %s is called with it, whatever its card says", async (method, part) => {
  const peer = await scriptedPeer({
    [method]: () => peerTask("completed", { artifacts: [{ parts: [part, part] }] }),
  });
  expect((await ask(peer)).reply).toBe("HiHi");
  expect(peer.calls(method)[0].message.parts).toEqual([part]);
  expect(peer.requests.at(-1).headers["a2a-version"]).toBeUndefined();
});

test("a token goes to no other origin, whether a card or a redirect names it", async () => {
  const other = await scriptedPeer({ SendMessage: () => ({ task: saying("completed", "Ok") }) });
  const supportedInterfaces = [{ url: other.url, protocolBinding: "JSONRPC" }];
  const pointing = await scriptedPeer({}, { card: { supportedInterfaces } });
  const redirecting = await startLoopbackServer(({ path }) => ({
    status: 302,
    headers: { location: other.url + path },
  }));
  for (const peer of [pointing, redirecting]) expect((await ask(peer, withToken(peer))).reply).toBe("Ok");
  expect(other.requests.flatMap(({ headers }) => headers.authorization ?? [])).toEqual([]);
  expect((await discoverCard(redirecting.url, withToken(redirecting))).problems[0].text).toContain(
    "so it is not sent there",
  );
});

test("a private address is refused unless it is allowed", async () => {
  const peer = await scriptedPeer({});
  const { problems } = await discoverCard(peer.url, options({ allowPrivate: false }));
  expect([problems[0].text, peer.requests]).toEqual([expect.stringContaining("A2A_ALLOW_PRIVATE_PEERS"), []]);
});

test("each of a card's problems is reported", async () => {
  const card = {
    version: "",
    skills: [],
    security: [{ bearer: [] }],
    supportedInterfaces: [{ url: "x", protocolBinding: "GRPC" }],
  };
  const { problems } = await discoverCard((await scriptedPeer({}, { card })).url, options());
  expect(problems.map(({ text, blocks }) => [text.slice(0, 24), blocks])).toEqual([
    ["It offers neither JSON-R", true],
    ["It asks for a token, and", true],
    ["Its card has no version.", false],
    ["Its card lists no skills", false],
  ]);
});

test("any answer is read, or refused with a reason", () => {
  const json = fc.jsonValue({ maxDepth: 3 });
  const status = fc.record(
    { state: fc.constantFrom("completed", "working", "constructor"), message: json },
    { requiredKeys: ["state"] },
  );
  const taskLike = fc.record(
    { id: json, status, artifacts: json, history: json },
    { requiredKeys: ["status"] },
  );
  fc.assert(
    fc.property(fc.oneof(json, taskLike), (answer) => {
      try {
        return ["completed", "working", "failed"].includes(parsePeerTask(answer).state);
      } catch (error) {
        return error instanceof PeerError;
      }
    }),
  );
});
