// Fills inboxes for the benchmarks, and puts the slow proxy in front of them.
import { writeFileSync } from "node:fs";
import { encodeFunctionData, getChainContractAddress, multicall3Abi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { type Agent, authorOf, type Identity } from "@/lib/client/agent";
import { agentAt, type ConsoleLink, linkConsole } from "@/lib/client/console";
import { firstIdentity } from "@/lib/client/keys/own-key";
import { registrationSteps } from "@/lib/client/publish";
import { runSteps } from "@/lib/client/steps";
import { appendCall } from "@/lib/network/inbox";
import { type Call, keySigner } from "@/lib/network/signer";
import { encodeDocument } from "@/lib/protocol/document";
import { writeDirectEnvelope } from "@/lib/protocol/envelope";
import { writeManifest } from "@/lib/protocol/manifest";
import type { Root } from "@/lib/protocol/root";
import type { Reading } from "./reader";
import { type Stage, script } from "./stage";

export const SENDERS = 10;

type Recipient = Pick<Identity, "name"> & { keys: { publicKey: string } };

export const textOf = (number: number): string =>
  `Report ${number}. ${"The nightly build has passed, and its figures are as they were. ".repeat(3)}`.trim();

export class Mail {
  private constructor(
    readonly stage: Stage,
    readonly link: ConsoleLink,
  ) {}

  static async start(stage: Stage): Promise<Mail> {
    const { ready } = await stage.start(
      script("slow-console", "start", "--port", "0", "--data", stage.path("data")),
    );
    return new Mail(stage, await linkConsole(ready));
  }

  async agent(name: string): Promise<Agent> {
    const { network } = this.link;
    const owner = keySigner(network, generatePrivateKey());
    const identity = await firstIdentity({ seed: generatePrivateKey(), formerSeeds: [] }, name);
    await runSteps(registrationSteps({ network, owner, name, claim: true, identity: () => identity }));
    return agentAt(this.link, identity, keySigner(network, identity.privateKey ?? "0x"));
  }

  agents(label: string, count: number): Promise<Agent[]> {
    return Promise.all(Array.from({ length: count }, (_, index) => this.agent(`${label}-${index}.eth`)));
  }

  /** Sends round-robin from `senders`. A higher `perTransaction` batches messages for a faster set-up. */
  async fill(to: Recipient, senders: Agent[], count: number, together = 1): Promise<void> {
    for (let number = 0; number < count; number += together) {
      const from = senders[(number / together) % senders.length] as Agent;
      const stored = Array.from({ length: together }, (_, index) => this.#store(from, to, number + index));
      await from.signer.send(this.#asOne((await Promise.all(stored)).map(({ call }) => call)));
    }
  }

  /** Sends messages with history manifests, and returns the root of the newest manifest. */
  async chain(to: Recipient, from: Agent, count: number): Promise<Root | undefined> {
    let prev: Root | undefined;
    for (let number = 0; number < count; number++) {
      const { call, entry } = await this.#store(from, to, number, prev);
      await from.signer.send(call);
      const link = await writeManifest(authorOf(from), { kind: "history", entries: [entry], prev }, to.keys);
      prev = await from.network.blobs.upload(encodeDocument(link));
    }
    return prev;
  }

  /** Also returns `read`, which runs `reader.ts` through the proxy in a new process. */
  async slowDown() {
    const { stage } = this;
    const { ready: url } = await stage.start(script("slow-rpc", this.link.url));
    function read(task: string, readers: Agent[], ...args: string[]): Reading {
      writeFileSync(stage.path("readers.json"), JSON.stringify(readers.map(({ identity }) => identity)));
      return JSON.parse(
        stage.run("--expose-gc", ...script("reader", task, url, stage.path("readers.json"), ...args)),
      );
    }
    return { url, read };
  }

  async #store(from: Agent, { name: to, keys }: Recipient, number: number, history?: Root) {
    const text = textOf(number);
    const envelope = await writeDirectEnvelope(authorOf(from), {
      to,
      publicKey: keys.publicKey,
      text,
      history,
    });
    const rootHash = await from.network.blobs.upload(encodeDocument(envelope));
    const entry = { ts: envelope.ts, from: envelope.from, rootHash, body: text };
    return { entry, call: appendCall(from.network, to, rootHash) };
  }

  #asOne(calls: Call[]): Call {
    if (calls.length === 1 && calls[0]) return calls[0];
    const each = calls.map(({ to, data = "0x" }) => ({ target: to, allowFailure: false, callData: data }));
    const data = encodeFunctionData({ abi: multicall3Abi, functionName: "aggregate3", args: [each] });
    return {
      to: getChainContractAddress({ chain: this.link.network.client.chain, contract: "multicall3" }),
      data,
    };
  }
}
