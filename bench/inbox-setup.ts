// Fills inboxes for the benchmarks, and puts the slow proxy in front of them.

import { writeFileSync } from "node:fs";
import { encodeFunctionData, getChainContractAddress, multicall3Abi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { type Agent, type Identity, toAgentAuthor } from "@/lib/client/agent";
import {
  type ConsoleConnection,
  connectToConsole,
  createConnectedAgent,
} from "@/lib/client/chain/connection";
import { firstSeedIdentity } from "@/lib/client/identity/keys/seed-keys";
import { registrationSteps } from "@/lib/client/records/ens-writes";
import { runSteps } from "@/lib/client/steps";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { createKeySigner, type TxRequest } from "@/lib/network/rpc/signer";
import { encodeDocument } from "@/lib/protocol/document";
import { createDirectEnvelope } from "@/lib/protocol/envelope";
import { createSignedManifest } from "@/lib/protocol/manifest";
import type { Root } from "@/lib/protocol/root";
import { type BenchSandbox, benchScriptArgs } from "./sandbox";
import type { RequestCounts } from "./slow-rpc";

export const SENDER_COUNT = 10;

type Recipient = Pick<Identity, "name"> & { keys: { publicKey: string } };

export const benchMessageText = (number: number): string =>
  `Report ${number}. ${"The nightly build has passed, and its figures are as they were. ".repeat(3)}`.trim();

export class InboxSetup {
  private constructor(
    readonly sandbox: BenchSandbox,
    readonly connection: ConsoleConnection,
  ) {}

  static async start(sandbox: BenchSandbox): Promise<InboxSetup> {
    const { ready } = await sandbox.start(
      benchScriptArgs("slow-console", "start", "--port", "0", "--data", sandbox.path("data")),
    );
    return new InboxSetup(sandbox, await connectToConsole(ready));
  }

  async createAgent(name: string): Promise<Agent> {
    const { network } = this.connection;
    const owner = createKeySigner(network, generatePrivateKey());
    const identity = await firstSeedIdentity({ seed: generatePrivateKey(), formerSeeds: [] }, name);
    await runSteps(registrationSteps({ network, owner, name, claim: true, identity: () => identity }));
    const signer = createKeySigner(network, identity.privateKey ?? "0x");
    return createConnectedAgent(this.connection, identity, signer);
  }

  createAgents(label: string, count: number): Promise<Agent[]> {
    return Promise.all(
      Array.from({ length: count }, (_, index) => this.createAgent(`${label}-${index}.eth`)),
    );
  }

  /** Sends round-robin from `senders`. A higher `perTransaction` batches messages for a faster set-up. */
  async fillInbox(to: Recipient, senders: Agent[], count: number, perTransaction = 1): Promise<void> {
    for (let number = 0; number < count; number += perTransaction) {
      const from = senders[(number / perTransaction) % senders.length] as Agent;
      const stored = Array.from({ length: perTransaction }, (_, index) =>
        this.#uploadMessage(from, to, number + index),
      );
      await from.signer.send(this.#toMulticall((await Promise.all(stored)).map(({ call }) => call)));
    }
  }

  /** Sends messages with history manifests, and returns the root of the newest manifest. */
  async sendChained(to: Recipient, from: Agent, count: number): Promise<Root | undefined> {
    let prev: Root | undefined;
    for (let number = 0; number < count; number++) {
      const { call, entry } = await this.#uploadMessage(from, to, number, prev);
      await from.signer.send(call);
      const link = await createSignedManifest(
        toAgentAuthor(from),
        { kind: "history", entries: [entry], prev },
        to.keys,
      );
      prev = await from.network.blobs.upload(encodeDocument(link));
    }
    return prev;
  }

  /** Also returns `read`, which runs `reader.ts` through the proxy in a new process. */
  async startSlowProxy() {
    const { sandbox } = this;
    const { ready: url } = await sandbox.start(benchScriptArgs("slow-rpc", this.connection.url));
    function read(task: string, readers: Agent[], ...args: string[]): ReadMeasurement {
      const file = sandbox.path("readers.json");
      writeFileSync(file, JSON.stringify(readers.map(({ identity }) => identity)));
      return JSON.parse(sandbox.run("--expose-gc", ...benchScriptArgs("reader", task, url, file, ...args)));
    }
    return { url, read };
  }

  async #uploadMessage(from: Agent, { name: to, keys }: Recipient, number: number, history?: Root) {
    const text = benchMessageText(number);
    const message = { to, publicKey: keys.publicKey, text, history };
    const envelope = await createDirectEnvelope(toAgentAuthor(from), message);
    const rootHash = await from.network.blobs.upload(encodeDocument(envelope));
    const entry = { ts: envelope.ts, from: envelope.from, rootHash, body: text };
    return { entry, call: buildAppendCall(from.network, to, rootHash) };
  }

  #toMulticall(calls: TxRequest[]): TxRequest {
    if (calls.length === 1 && calls[0]) return calls[0];
    const each = calls.map(({ to, data = "0x" }) => ({ target: to, allowFailure: false, callData: data }));
    const data = encodeFunctionData({ abi: multicall3Abi, functionName: "aggregate3", args: [each] });
    const { chain } = this.connection.network.client;
    return { to: getChainContractAddress({ chain, contract: "multicall3" }), data };
  }
}

/** `megabytes` is the heap's growth, and `peak` is the process's peak resident memory, also in MB. */
export type ReadMeasurement = RequestCounts & {
  seconds: number;
  messages: number;
  megabytes: number;
  peak: number;
};
