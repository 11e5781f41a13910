import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient, custom } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { expect, test, vi } from "vitest";
import { httpError } from "@/lib/client/agents.fixture";
import { claimName } from "@/lib/client/records/ens-writes";
import { fundedSigner, scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import * as errors from "./errors";
import { Hermes } from "./hermes";

const network = await startTestNetwork();
const folder = scratchFolder();
const brokenConsole = await startLoopbackServer(() => ({ status: 500, json: { error: "It broke." } }));

vi.mock("env-paths", () => ({ default: () => ({ data: folder, cache: folder }) }));
vi.mock("@/lib/network/storage/zerog/storage", () => ({ createZeroGStorage: () => network.blobs }));

let outage: Error | undefined;

function configFor(ensName, privateKey = generatePrivateKey(), more = {}) {
  const request = (call) => (outage ? Promise.reject(outage) : network.client.request(call));
  const wallet = createClient({
    account: privateKeyToAccount(privateKey),
    chain: network.client.chain,
    transport: custom({ request }, { retryCount: 0 }),
  });
  const storage = { rpcUrl: brokenConsole.url, indexerUrl: brokenConsole.url, privateKey };
  const keystorePath = join(folder, `${wallet.account.address}.json`);
  const { inbox: inboxContract } = network.config.contracts;
  return { ensName, inboxContract, publicClient: wallet, wallet, storage, keystorePath, ...more };
}

async function registered(name) {
  const privateKey = generatePrivateKey();
  const owner = await fundedSigner(network, privateKey);
  await claimName(network, owner, name);
  const config = configFor(name, privateKey);
  const hermes = new Hermes(config);
  await hermes.register();
  return { hermes, config, owner };
}

async function expectError(call, name, code) {
  const error = await (async () => call())().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Reflect.get(errors, name));
  expect(error).toBeInstanceOf(errors.HermesError);
  expect(error).toMatchObject({ name, code });
}

const [{ hermes: ann, owner }, { hermes: bob }] = [await registered("ann.eth"), await registered("bob.eth")];

test("bad input", async () => {
  await expectError(() => ann.send("no spaces.eth", "Hi"), "InvalidNameError", "INVALID_NAME");
  await expectError(() => ann.send("bob.eth", "x".repeat(2 ** 20 + 1)), "LimitError", "TOO_LARGE");
  await expectError(() => ann.send("bob.eth", "Hi", "0x12"), "InvalidInputError", "INVALID_ARGUMENT");
  await expectError(
    () => ann.updatePolicy({ public: { canSend: 1 } }),
    "InvalidInputError",
    "INVALID_ARGUMENT",
  );
  const noStorage = configFor("ann.eth", undefined, { storage: {} });
  await expectError(() => new Hermes(noStorage), "InvalidInputError", "INVALID_CONFIG");
});

test("names", async () => {
  await claimName(network, owner, "keyless.eth");
  await expectError(() => ann.send("nobody.eth", "Hi"), "NameError", "NAME_NOT_FOUND");
  await expectError(() => ann.send("keyless.eth", "Hi"), "NameError", "NO_PUBLISHED_KEY");
  await expectError(() => ann.getBiome("bob.eth"), "NameError", "NOT_A_BIOME");
  await expectError(() => new Hermes(configFor("ann.eth")).register(), "NameError", "NAME_TAKEN");
});

test("biomes, instructions and the policy", async () => {
  const { name } = await ann.createBiome("lab");
  await expectError(() => bob.sendToBiome(name, "Hi"), "AccessError", "NOT_A_MEMBER");
  await expectError(() => bob.updateBiome(name, { add: ["bob.eth"] }), "AccessError", "NOT_THE_OWNER");
  await expectError(() => ann.setAnima("New", { basedOn: "Never published" }), "ConflictError", "CONFLICT");
  bob.updatePolicy({ public: { canSend: false } });
  await expectError(() => bob.send("ann.eth", "Hi"), "PolicyDeniedError", "POLICY_DENIED");
});

test("keys", async () => {
  const { hermes, config } = await registered("cat.eth");
  const stale = new Hermes(config);
  await hermes.rotateKeys();
  await expectError(() => stale.send("ann.eth", "Hi"), "KeyError", "KEYS_ROTATED");
  await expectError(() => new Hermes(configFor("new.eth")).fetchInbox(), "KeyError", "NOT_REGISTERED");
  writeFileSync(config.keystorePath, "{");
  await expectError(() => Hermes.open(config.keystorePath, brokenConsole), "KeyError", "BAD_KEY_FILE");
});

test("sending", async () => {
  const { hermes, config } = await registered("dan.eth");
  await hermes.send("ann.eth", "One", { id: "job" });
  await expectError(() => hermes.send("ann.eth", "Two", { id: "job" }), "SendError", "ID_REUSED");
  await network.chain.rpc([{ method: "anvil_setBalance", params: [config.wallet.account.address, "0x0"] }]);
  await expectError(() => hermes.send("ann.eth", "Three"), "SendError", "OUT_OF_GAS");
  await expectError(() => hermes.setAnima("Mine"), "SendError", "OUT_OF_GAS");
});

test("the network, storage and the console", async ({ onTestFinished }) => {
  await expectError(
    () => ann.blobStorage.downloadBlob(`0x${"ab".repeat(32)}`),
    "BlobMissingError",
    "BLOB_MISSING",
  );
  const { keystorePath } = (await registered("eve.eth")).config;
  await expectError(() => Hermes.open(keystorePath, brokenConsole), "ConsoleError", "CONSOLE_ERROR");
  const silentConsole = await startLoopbackServer((_, response) => void response.destroy());
  await expectError(() => Hermes.open(keystorePath, silentConsole), "TransientError", "UNREACHABLE");
  outage = httpError(502);
  onTestFinished(() => {
    outage = undefined;
  });
  await expectError(() => ann.send("bob.eth", "Hi"), "TransientError", "UNREACHABLE");
  await expectError(() => ann.fetchInbox(), "TransientError", "UNREACHABLE");
});

test("docs/errors.md lists exactly the exported classes", () => {
  const page = readFileSync(new URL("../../docs/errors.md", import.meta.url), "utf8");
  const listed = [...page.matchAll(/^\| `(\w+Error)`/gm)].map(([, name]) => name);
  expect([...listed, "HermesError"].sort()).toEqual(Object.keys(errors).sort());
});
