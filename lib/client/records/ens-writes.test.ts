import { createClient, custom } from "viem";
import { expect, test } from "vitest";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { readRecord } from "@/lib/network/ens/records";
import { createWalletSigner } from "@/lib/network/rpc/signer";
import { runSteps } from "../steps";
import { claimAndPublishSteps } from "./ens-writes";

const network = await startTestNetwork();
let count = 0;

/** A wallet that offers to batch, and then answers `wallet_sendCalls` with the error `code`. */
async function refusingWallet(code) {
  const key = await fundedSigner(network);
  const wallet = { prompts: [], declines: 0 };
  async function request({ method, params }) {
    if (method === "wallet_getCapabilities") return { "0x7a69": { atomic: { status: "ready" } } };
    if (!/send/.test(method)) return network.client.request({ method, params });
    wallet.prompts.push(method);
    if (method === "wallet_sendCalls") throw Object.assign(new Error("No."), { code });
    if (wallet.declines-- > 0) throw Object.assign(new Error("No."), { code: 4001 });
    return key.send({ to: params[0].to, data: params[0].data });
  }
  const client = createClient({ account: key.address, transport: custom({ request }, { retryCount: 0 }) });
  async function plan() {
    const name = `batch${++count}.eth`;
    const updates = () => [{ name, values: { url: "here" } }];
    const owner = createWalletSigner(network, client);
    return {
      name,
      steps: await claimAndPublishSteps({ chain: network, owner, names: [name], label: "Go", updates }),
    };
  }
  return Object.assign(wallet, { plan });
}

const [BATCH, SINGLE] = ["wallet_sendCalls", "eth_sendTransaction"];

test.each([5750, 5760, 4200])(
  "after error %i the calls go one by one, and no batch is asked for again",
  async (code) => {
    const wallet = await refusingWallet(code);
    const first = await wallet.plan();
    wallet.declines = 1;
    await expect(runSteps(first.steps)).rejects.toThrow("rejected");
    await runSteps(first.steps);
    const second = await wallet.plan();
    await runSteps(second.steps);
    expect(wallet.prompts).toEqual([BATCH, ...Array(5).fill(SINGLE)]);
    for (const { name } of [first, second]) expect(await readRecord(network, name, "url")).toBe("here");
  },
);

test("a batch that is too large goes one by one, and a smaller one may still be batched", async () => {
  const wallet = await refusingWallet(5740);
  for (const _ of [1, 2]) await runSteps((await wallet.plan()).steps);
  expect(wallet.prompts).toEqual([BATCH, SINGLE, SINGLE, BATCH, SINGLE, SINGLE]);
});

test.each([4001, -32603])(
  "after error %i, which may mean no or that the batch is out, nothing more is sent",
  async (code) => {
    const wallet = await refusingWallet(code);
    await expect(runSteps((await wallet.plan()).steps)).rejects.toThrow();
    expect(wallet.prompts).toEqual([BATCH]);
  },
);
