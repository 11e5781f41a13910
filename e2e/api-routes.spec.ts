import { readFileSync } from "node:fs";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { createSiweMessage } from "viem/siwe";
import { computeRoot } from "@/lib/protocol/root";
import { expect, test } from "./fixtures/test";

const post = ({ url }, path, body, headers = {}) =>
  fetch(`${url}/api/${path}`, {
    method: "POST",
    headers,
    body: body instanceof Uint8Array || typeof body === "string" ? body : JSON.stringify(body),
  });

const PROXIED = { "x-forwarded-for": "127.0.0.1" };

async function signInRequest(hermes, account, changes = {}) {
  const { nonce } = await (await post(hermes, "session/nonce", "")).json();
  const { address } = account;
  const fields = {
    version: "1",
    domain: new URL(hermes.url).host,
    uri: hermes.url,
    chainId: 31337,
    address,
    nonce,
  };
  const message = createSiweMessage({ ...fields, ...changes });
  return { message, signature: await account.signMessage({ message }) };
}

async function bearer(hermes, account) {
  const { token } = await (await post(hermes, "session", await signInRequest(hermes, account))).json();
  return { authorization: `Bearer ${token}` };
}

const randomAccount = () => privateKeyToAccount(generatePrivateKey());

test("the health route and the network descriptor are served", async ({ hermes: { url, descriptor } }) => {
  expect(await (await fetch(`${url}/api/health`)).json()).toEqual({
    status: "ok",
    database: "ok",
    chain: "ok",
    blobs: "ok",
  });
  expect(descriptor).toMatchObject({
    chainId: 31337,
    rpcUrl: `${url}/api/rpc`,
    blobsUrl: `${url}/api/blobs`,
    fromBlock: 0,
  });
  expect(Object.keys(descriptor.contracts)).toEqual(
    expect.arrayContaining([
      "inbox",
      "ensRegistry",
      "ensUniversalResolver",
      "multicall3",
      "ensResolver",
      "registrar",
    ]),
  );
});

test("the icon is also where a browser looks for one by itself", async ({ hermes: { url } }) => {
  const { status, headers } = await fetch(`${url}/favicon.ico`);
  expect([status, headers.get("content-type")]).toEqual([200, "image/svg+xml"]);
});

test("a page links the web manifest, and each icon has the size that it states", async ({
  hermes: { url },
}) => {
  const [, path] = /<link rel="manifest" href="(.*?)"/.exec(await (await fetch(url)).text());
  const { icons } = await (await fetch(url + path)).json();
  expect(icons).toHaveLength(3);
  for (const { src, sizes } of icons) {
    const png = Buffer.from(await (await fetch(url + src)).arrayBuffer());
    expect(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`).toBe(sizes);
  }
});

test("a page's scripts run by origin and a fresh nonce only", async ({ hermes }) => {
  const policyOf = async (path) => (await fetch(hermes.url + path)).headers.get("content-security-policy");
  const policies = await Promise.all(["/", "/inbox", "/no-such-page"].map(policyOf));
  for (const policy of policies)
    expect(policy).toMatch(/^default-src 'self'; script-src 'self' 'wasm-unsafe-eval' 'nonce-[\w+/=]+';/);
  expect(new Set(policies).size).toBe(3);
});

test("the RPC proxy allows reads, and refuses signing and admin methods", async ({ hermes }) => {
  const closed = [
    "anvil_setBalance",
    "evm_mine",
    "eth_sendTransaction",
    "eth_sign",
    "eth_accounts",
    "debug_traceCall",
  ];
  const batch = ["eth_chainId", ...closed, "net_version"].map((method) => ({
    jsonrpc: "2.0",
    id: method,
    method,
  }));
  expect(await (await post(hermes, "rpc", [...batch, 7])).json()).toMatchObject([
    { id: "eth_chainId", result: "0x7a69" },
    ...closed.map((id) => ({ id, error: { code: -32601 } })),
    { id: "net_version", result: "31337" },
    { id: null, error: { code: -32600 } },
  ]);
  expect(await (await post(hermes, "rpc", "{")).json()).toMatchObject({ error: { code: -32700 } });
  for (const params of [["0x7e00"], [], [[[]]]]) {
    const answer = await (
      await post(hermes, "rpc", { id: 1, method: "eth_sendRawTransaction", params })
    ).json();
    expect(answer.error.message).toContain("signed transaction");
  }
  const deep = `{"id":1,"method":"eth_call","params":${"[".repeat(200)}${"]".repeat(200)}}`;
  expect((await (await post(hermes, "rpc", deep)).json()).error.message).toContain("64 levels");
});

test("a blob is served as bytes, and a padded copy never shadows it", async ({ hermes }) => {
  const document = Buffer.from(`<script>alert("${generatePrivateKey()}")</script>`);
  const padded = Buffer.concat([document, Buffer.alloc(3)]);
  for (const bytes of [padded, document, padded, document]) {
    expect(await (await post(hermes, "blobs", bytes)).json()).toEqual({ rootHash: computeRoot(document) });
  }
  const response = await fetch(`${hermes.url}/api/blobs/${computeRoot(document)}`);
  expect(Buffer.from(await response.arrayBuffer())).toEqual(document);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "x-content-type-options": "nosniff",
    "cache-control": expect.stringContaining("immutable"),
  });
  expect((await fetch(`${hermes.url}/api/blobs/${generatePrivateKey()}`)).status).toBe(404);
  expect((await fetch(`${hermes.url}/api/blobs/nonsense`)).status).toBe(400);
});

test("a blob has between one byte and 4 MiB", async ({ hermes }) => {
  expect((await post(hermes, "blobs", new Uint8Array())).status).toBe(400);
  expect((await post(hermes, "blobs", new Uint8Array(4 * 2 ** 20).fill(1))).status).toBe(200);
  const over = await post(hermes, "blobs", new Uint8Array(4 * 2 ** 20 + 1));
  expect([over.status, (await over.json()).error]).toEqual([413, expect.stringContaining("4 MiB")]);
});

test("only a local caller uploads without a session", async ({ hermes }) => {
  const upload = async (headers) => (await post(hermes, "blobs", Buffer.from("x"), headers)).status;
  expect(await upload(PROXIED)).toBe(401);
  expect(await upload({ ...PROXIED, "x-hermes-caller": '{"local":true}' })).toBe(401);
  expect(await upload({ origin: "http://localhost:1" })).toBe(401);
  expect(await upload({ origin: "https://example.org" })).toBe(403);
  expect(await upload({ ...PROXIED, ...(await bearer(hermes, randomAccount())) })).toBe(200);
});

test("behind a proxy nobody is local, and the command signs itself in", async ({ workspace }) => {
  const hermes = await workspace.startConsole({ env: { HERMES_PUBLIC_URL: "https://console.example/" } });
  expect(hermes.descriptor.rpcUrl).toBe("https://console.example/api/rpc");
  expect((await post(hermes, "blobs", Buffer.from("x"))).status).toBe(401);
  const agent = await workspace.createAgentWithCommand("proxied.eth", hermes);
  await agent.send(agent.name, "signed in");
  expect(await agent.inbox()).toMatchObject([{ text: "signed in" }]);
});

test("a sign-in counts once, and only for this site, chain and signer", async ({ hermes }) => {
  const account = randomAccount();
  const status = async (body) => (await post(hermes, "session", body)).status;
  const valid = await signInRequest(hermes, account);
  expect([await status(valid), await status(valid)]).toEqual([200, 403]);
  for (const changes of [
    { domain: "example.org" },
    { chainId: 1 },
    { address: randomAccount().address },
    { expirationTime: new Date(1) },
  ]) {
    expect(await status(await signInRequest(hermes, account, changes)), Object.keys(changes)[0]).toBe(403);
  }
});

test("an agent's settings are its own, and are written by compare-and-swap", async ({
  workspace,
  hermes,
}) => {
  const { key } = await workspace.createAgent("settled.eth", hermes);
  const own = await bearer(hermes, privateKeyToAccount(JSON.parse(readFileSync(key, "utf8")).privateKey));
  const url = `${hermes.url}/api/agents/settled.eth/settings`;
  const sealed = { nonce: "A".repeat(32), ciphertext: "AAAA" };
  const put = (headers, revision) =>
    fetch(url, { method: "PUT", headers, body: JSON.stringify({ revision, sealed }) });
  for (const headers of [{}, await bearer(hermes, randomAccount())]) {
    expect([(await fetch(url, { headers })).status, (await put(headers, 0)).status]).toEqual([401, 401]);
  }
  const saves = [];
  for (const revision of [0, 0, 1, 1]) saves.push((await (await put(own, revision)).json()).saved);
  expect(saves).toEqual([true, false, true, false]);
  expect(await (await fetch(url, { headers: own })).json()).toEqual({ revision: 2, sealed });
});
