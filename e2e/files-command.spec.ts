import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { startModel } from "@/lib/runner/backends/chat/model.fixture";
import { noteOf, stateOf } from "./fixtures/a2a";
import { RETURN_FILES } from "./fixtures/files";
import { connectMcp, startUp, writeFleet } from "./fixtures/fleet";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { readAllFiles } from "./fixtures/workspace";

const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
const digestsIn = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, digest(readFileSync(`${folder}/${name}`))]));

async function listen(handler) {
  const server = createServer(handler).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

test("files go through a command, a model and a team, by the command, the SDK and MCP", async ({
  workspace,
  hermes,
}) => {
  const [asker, copier, reader, team] = [
    "courier.eth",
    "copier.courier.eth",
    "reader.courier.eth",
    "desk.courier.eth",
  ];
  const model = await startModel(({ messages }) => ({
    content: `Got ${JSON.stringify(messages.at(-1).content)}`,
  }));
  writeFileSync(workspace.path("secret"), "the runner's own");
  const leak = `ln -s ${workspace.path("secret")} "$HERMES_OUTPUT_DIR/soft"; ln ${workspace.path("secret")} "$HERMES_OUTPUT_DIR/hard"`;
  writeFleet(workspace, {
    console: hermes.url,
    backends: {
      copy: { command: ["sh", "-c", `${leak}; ${RETURN_FILES}`] },
      model: { openai: model.url, model: "m" },
    },
    agents: { [asker]: { backend: "copy" }, [copier]: { backend: "copy" }, [reader]: { backend: "model" } },
    biomes: { [team]: { owner: asker, members: [copier], team: { lead: asker } } },
  });
  await startUp(workspace).applied();
  const key = workspace.path(`.hermes/${asker}.key.json`);
  mkdirSync(workspace.path("in"));
  const files = {
    "пусто.txt": "",
    "表.csv": "a,b\nkumquat,2\n",
    "scan.pdf": Buffer.concat([randomBytes(3_500_000), Buffer.alloc(600)]),
  };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(workspace.path(`in/${name}`), bytes);
  const flags = Object.keys(files).flatMap((name) => ["--file", `in/${name}`]);
  const ask = (to, ...more) => workspace.run(["ask", "--key", key, to, "Look", "--json", ...more]);

  const answer = JSON.parse((await ask(copier, ...flags, "--save", "out")).stdout);
  expect(answer.files).toContainEqual({
    name: "表.csv",
    mediaType: "text/csv",
    size: 14,
    path: expect.stringMatching(/out.表.csv$/),
  });
  expect(digestsIn(workspace.path("out"))).toEqual(digestsIn(workspace.path("in")));
  await ask(team, "--file", "in/表.csv", "--save", "round");
  expect(digestsIn(workspace.path("round"))).toMatchObject({ "表.csv": digest(files["表.csv"]) });
  expect((await ask(reader, "--file", "in/表.csv")).stdout).toContain("kumquat,2");
  expect(await ask(reader, ...flags)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("The file scan.pdf"),
  });

  const mistakes = [
    [["Look", "--file", key], "is a key file"],
    [["--file", "in/表.csv", "in/scan.pdf"], "Give each file its own --file"],
    [["Look", "--save", "secret"], "is not a folder that you can write to"],
  ];
  for (const [words, message] of mistakes)
    expect(await workspace.run(["ask", "--key", key, copier, ...words])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(`^error: .*${message}`),
    });

  const sdk = await Hermes.open(key);
  const returned = await sdk.ask(copier, "Again", {
    files: [{ name: "../../CON", data: new Uint8Array([1, 0]) }],
  });
  expect([returned.files[0].name, [...(await sdk.readFile(returned.files[0]))]]).toEqual(["_CON", [1, 0]]);

  symlinkSync(workspace.path("secret"), workspace.path("in/link"));
  const [open, closed] = await Promise.all([
    connectMcp(workspace, ["--key", key, "--folder", workspace.path("in")]),
    connectMcp(workspace, ["--key", key]),
  ]);
  const attach = ({ use }, path) => use("ask_agent", { to: copier, text: "Look", files: [path] });
  expect(await attach(open, "表.csv")).toContain(workspace.path("in/表.csv"));
  for (const path of ["../secret", "link", key])
    expect(await attach(open, path)).toContain("is not a file in");
  expect(await attach(closed, workspace.path("in/表.csv"))).toContain("mcp --folder");
  await Promise.all([open.client.close(), closed.client.close()]);
  expect(readAllFiles(hermes.data)).not.toMatch(/kumquat|scan\.pdf/);
});

test("a send that is killed halfway resumes, and a stranger's files wait until they are allowed", async ({
  workspace,
  hermes,
}) => {
  const [sender, receiver] = await Promise.all(
    ["shipper.eth", "dock.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const chunks = [];
  let isHolding = true;
  const url = await listen(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    const isChunk = body.length > 2 ** 20;
    if (isChunk && isHolding && chunks.length >= 4) return;
    // The fourth chunk is stored, and its sender never hears of that.
    const isUnanswered = isChunk && chunks.push(digest(body)) === 4;
    request(hermes.url + incoming.url, { method: incoming.method, headers: incoming.headers }, (response) => {
      if (isUnanswered) isHolding = "stored";
      else response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    }).end(body);
  });
  const bytes = randomBytes(15.5 * 2 ** 20);
  writeFileSync(workspace.path("cargo.bin"), bytes);
  const args = ["send", "--key", sender.key, "--url", url, receiver.name, "Cargo", "--file", "cargo.bin"];
  const first = workspace.spawn(args);
  await expect.poll(() => isHolding).toBe("stored");
  first.child.kill("SIGKILL");
  await first.ended;
  isHolding = false;
  await workspace.runOk(args);
  expect([chunks.length, new Set(chunks).size]).toEqual([8, 8]);

  expect(await receiver.inbox("--save", "got")).toMatchObject([
    { text: "Cargo", files: [{ name: "cargo.bin", size: bytes.length }] },
  ]);
  expect(readdirSync(workspace.path("got"))).toEqual([]);
  await receiver.inbox("--save", "got", "--allow", sender.name);
  expect(digestsIn(workspace.path("got"))).toEqual({ "cargo.bin": digest(bytes) });

  truncateSync(workspace.path("cargo.bin"), 100 * 2 ** 20 + 1);
  expect((await workspace.run(args)).stderr).toContain("cargo.bin is over the limit of 100 MiB");
  expect(chunks).toHaveLength(8);
});

test("a task takes a link and gives one, which only its caller can fetch", async ({
  workspace,
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("printer.eth");
  const [caller, other] = [await agent.createCaller("first"), await agent.createCaller("second")];
  await workspace.startRunner(agent, ["--", "sh", "-c", RETURN_FILES]);
  const bytes = randomBytes(3_500_000);
  const site = await listen(({ url }, response) =>
    url === "/scan.pdf" ? response.end(bytes) : response.writeHead(404).end(),
  );
  const send = (who, url) =>
    who.ask("", { parts: [{ text: "Copy" }, { url, mediaType: "application/pdf" }] });

  const task = await send(caller, `${site}/scan.pdf`);
  const link = task.artifacts.flatMap(({ parts }) => parts).find(({ url }) => url);
  expect(link).toMatchObject({ filename: "scan.pdf", mediaType: "application/pdf" });
  const response = await fetch(link.url, { headers: caller.headers });
  expect([
    response.headers.get("content-disposition"),
    digest(Buffer.from(await response.arrayBuffer())),
  ]).toEqual(["attachment", digest(bytes)]);
  const refused = [await fetch(link.url, { headers: other.headers }), await fetch(link.url)];
  expect(refused.map(({ status }) => status)).toEqual([404, 401]);
  for (const url of [link.url, `${site}/gone.pdf`, "file:///notes.pdf"]) {
    const failed = await send(other, url);
    expect([stateOf(failed), noteOf(failed)]).toEqual([
      "failed",
      expect.stringContaining("cannot be fetched"),
    ]);
  }

  const flood = await other.ask("", { parts: Array(21).fill({ url: `${site}/scan.pdf` }) });
  expect(noteOf(flood)).toContain("21 links are over the limit");
  const fetches = [];
  const stalling = await listen((_, response) => fetches.push(response) && response.write("x"));
  const stalled = await other.submit("", { parts: [{ url: `${stalling}/slow.pdf` }] });
  await expect.poll(() => fetches.length).toBe(1);
  await other.result("CancelTask", { id: stalled.id });
  await expect.poll(() => fetches[0].closed).toBe(true);

  const peer = await workspace.createAgent("customer.eth", { url: new URL(agent.url).origin });
  writeFileSync(workspace.path("large.bin"), bytes);
  await workspace.runOk(["a2a", "add", "--key", peer.key, "printer", agent.url], {
    env: { A2A_PEER_TOKEN: caller.token },
  });
  await workspace.runOk([
    "a2a",
    "call",
    "--key",
    peer.key,
    "printer",
    "Copy",
    "--file",
    "large.bin",
    "--save",
    "back",
  ]);
  expect(digestsIn(workspace.path("back"))).toEqual({ "large.bin": digest(bytes) });
});
