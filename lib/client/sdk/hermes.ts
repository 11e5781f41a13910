import { createClient, custom, http, zeroHash } from "viem";
import { downloadBlob, uploadBlob } from "@/lib/network/blobs";
import { DEFAULT_CONSOLE_URL, fetchDescriptor, parseConsoleUrl } from "@/lib/network/console-network";
import { sameAddress } from "@/lib/network/ens-names";
import type { BlobStore } from "@/lib/network/network";
import { type Signer, walletSigner } from "@/lib/network/signer";
import type { KeyPair } from "@/lib/protocol/box";
import { parseKeyFile } from "@/lib/protocol/key-file";
import { parseName } from "@/lib/protocol/names";
import { receiveDenial } from "@/lib/protocol/permissions";
import {
  type AgentPolicy,
  type AgentPolicyPatch,
  defaultPolicy,
  patchPolicy,
  starterPolicy,
} from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import { agentAt, blobsFor, type ConsoleLink, linkConsole } from "../console";
import type { HermesConfig, ReceivedMessage } from "./config";
import { hasKeys, identityOf, Keystore, keyFileOf } from "./keystore";
import { Mailroom, type SendOptions, type SendResult } from "./mailroom";
import { accountOf, openKeystore } from "./open-key-file";
import { nextKeys, publish, type Registrant, register, type Versioned } from "./register";

type Connection = { link: ConsoleLink; signer: Signer };

/** One agent on the Hermes protocol. It has the reference SDK's interface. */
export class Hermes {
  readonly #config: HermesConfig;
  readonly #name: string;
  readonly #url: string;
  readonly #given = new Set<string>();
  #keystore: Keystore;
  #connection: Connection | undefined;
  #mailroom: Mailroom | undefined;

  /** Opens the agent in a key file, given as a path or as its parsed JSON. */
  static async open(keyFile: string | object, options: { url?: string } = {}): Promise<Hermes> {
    const { keystore, file } = openKeystore(
      typeof keyFile === "string" ? keyFile : parseKeyFile(JSON.stringify(keyFile)),
    );
    const url = parseConsoleUrl(options.url ?? file.url ?? DEFAULT_CONSOLE_URL);
    const { rpcUrl, contracts } = await fetchDescriptor(url);
    const wallet = createClient({ account: accountOf(file), transport: http(rpcUrl, { batch: true }) });
    const hermes = new Hermes({
      ensName: file.ensName,
      inboxContract: contracts.inbox,
      publicClient: wallet,
      wallet,
      storage: { url },
    });
    hermes.#keystore = keystore;
    return hermes;
  }

  constructor(config: HermesConfig) {
    if (typeof config.storage?.url !== "string") {
      throw new Error(
        "storage must be { url } of a Hermes Console. 0G Storage is not supported in this release.",
      );
    }
    this.#config = config;
    this.#name = parseName(config.ensName);
    this.#url = parseConsoleUrl(config.storage.url);
    this.#keystore = new Keystore(config.keystorePath);
    const { address, ensName } = this.#keystore.contents;
    if (address && !sameAddress(address, config.wallet.account.address)) {
      throw new Error(`The key file is for the account ${address}, not for this wallet.`);
    }
    if (ensName && ensName !== this.#name)
      throw new Error(`The key file is for ${ensName}, not for ${this.#name}.`);
  }

  /** A copy of the agent's policy. */
  get policy(): AgentPolicy {
    return structuredClone(this.#keystore.contents.policy ?? defaultPolicy());
  }

  updatePolicy(patch: AgentPolicyPatch): AgentPolicy {
    this.#keystore.update(({ policy = defaultPolicy() }) => ({ policy: patchPolicy(policy, patch) }));
    return this.policy;
  }

  /** Counts `name` as having written first, so that answering it is not starting a conversation. */
  recordInboundPeer(name: string): void {
    this.#recordPeers([parseName(name)]);
  }

  /** The blob store. Every download is checked against its root. */
  get blobStorage(): {
    uploadBlob(bytes: Uint8Array): Promise<Root>;
    downloadBlob(root: Root): Promise<Uint8Array>;
  } {
    const store = async (): Promise<BlobStore> => {
      const { link, signer } = await this.#connect();
      return blobsFor(link, signer);
    };
    return {
      uploadBlob: async (bytes) => uploadBlob(await store(), bytes),
      downloadBlob: async (root) => downloadBlob(await store(), root),
    };
  }

  /**
   * Derives the agent's key and publishes its records, if they are not there yet. On the local network it
   * first claims and funds a free name.
   */
  async register(options?: { replaceKeys?: boolean }): Promise<void> {
    this.#keep(await register(await this.#registrant(), options));
  }

  /** Publishes the next key version. Earlier keys are kept, so earlier messages stay readable. */
  async rotateKeys(): Promise<KeyPair> {
    await this.#openMailroom();
    const registrant = await this.#registrant();
    const next = await nextKeys(registrant);
    await publish(registrant, next.identity);
    this.#keep(next);
    return next.identity.keys;
  }

  /** Sends a direct message, and resolves once it is on the chain. A root alone stands for `{ replyTo }`. */
  async send(to: string, text: string, options?: SendOptions | Root): Promise<SendResult> {
    return (await this.#openMailroom()).send(
      to,
      text,
      typeof options === "string" ? { replyTo: options } : options,
    );
  }

  /** The verified messages that this instance has not given yet, oldest first. */
  async fetchInbox(fromBlock: bigint | number = 0n): Promise<ReceivedMessage[]> {
    const mailroom = await this.#openMailroom();
    const err = receiveDenial(mailroom.policy, { kind: "public" });
    if (err) {
      this.#config.onPolicyDrop?.({ err, channel: err.channel });
      return [];
    }
    const fresh = mailroom
      .received(await mailroom.read())
      .filter(({ envelope: { from, nonce }, pointer }) => {
        return pointer.block >= fromBlock && this.#given.size < this.#given.add(`${from} ${nonce}`).size;
      });
    this.#recordPeers(fresh.map(({ peer }) => peer));
    return fresh.map(
      ({ envelope: { from, ts, replyTo = zeroHash, thread, context, history }, text, pointer }) => {
        const place = { rootHash: pointer.root, blockNumber: BigInt(pointer.block) };
        return { origin: "public", from, text, ts, ...place, replyTo, thread, context, history };
      },
    );
  }

  async #connect(): Promise<Connection> {
    if (this.#connection) return this.#connection;
    const { publicClient, wallet, inboxContract } = this.#config;
    const link = await linkConsole(this.#url, custom(publicClient, { retryCount: 0 }));
    const { inbox } = link.descriptor.contracts;
    if (!sameAddress(inbox, inboxContract)) {
      throw new Error(`The console at ${this.#url} uses the inbox contract ${inbox}, not ${inboxContract}.`);
    }
    this.#connection ??= { link, signer: walletSigner(link.network, wallet) };
    return this.#connection;
  }

  async #openMailroom(): Promise<Mailroom> {
    const file = this.#keystore.contents;
    if (!hasKeys(file))
      throw new Error("This agent has no keys yet. Call register() first, or give a keystorePath.");
    const { link, signer } = await this.#connect();
    this.#mailroom ??= new Mailroom(agentAt(link, identityOf(file), signer), this.#keystore);
    return this.#mailroom;
  }

  async #registrant(): Promise<Registrant> {
    const { link, signer } = await this.#connect();
    const file = this.#keystore.contents;
    const saved = hasKeys(file) ? { identity: identityOf(file), keyVersion: file.keyVersion } : undefined;
    return { network: link.network, signer, name: this.#name, saved };
  }

  #keep({ identity, keyVersion }: Versioned): void {
    this.#keystore.update(({ policy = starterPolicy(), url = this.#url }) => ({
      ...keyFileOf(identity, keyVersion),
      policy,
      url,
    }));
    this.#mailroom = undefined;
  }

  #recordPeers(peers: string[]): void {
    if (peers.every((peer) => this.#keystore.contents.inboundPeers?.includes(peer))) return;
    this.#keystore.update(({ inboundPeers = [] }) => ({
      inboundPeers: [...new Set([...inboundPeers, ...peers])],
    }));
  }
}
