import pLimit from "p-limit";
import { createClient, http } from "viem";
import { downloadBlob, uploadBlob } from "@/lib/network/blobs";
import { DEFAULT_CONSOLE_URL, fetchDescriptor, parseConsoleUrl } from "@/lib/network/console-network";
import { sameAddress } from "@/lib/network/ens-names";
import type { BlobStore } from "@/lib/network/network";
import { type Signer, walletSigner } from "@/lib/network/signer";
import type { KeyPair } from "@/lib/protocol/box";
import { parseKeyFile, possibleBiomes } from "@/lib/protocol/key-file";
import { parseName, parseNameUnder } from "@/lib/protocol/names";
import type { Channel } from "@/lib/protocol/permissions";
import { receiveDenial } from "@/lib/protocol/permissions";
import { type AgentPolicy, type AgentPolicyPatch, starterPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import type { Agent, Identity } from "../agent";
import type { BiomeChange } from "../biomes/change";
import { currentVersion, readBiomeHistory } from "../biomes/history";
import { currentKey } from "../biomes/keys";
import { lookUp } from "../chain-reader";
import { agentAt, blobsFor, type Link } from "../console";
import { identityOf, keyFileOf } from "../key-file";
import { unlockSteps } from "../keys/keyring";
import { type Account, currentAgent } from "../records/account";
import type { RecordWarning } from "../records/warning";
import type { RecordWrite } from "../records/writes";
import type { SendResult } from "../send/sender";
import { runSteps } from "../steps";
import { isMessage, type Message } from "../sync/items";
import { animaOf, animusOf } from "../texts/publish";
import { currentText } from "../texts/versions";
import {
  assertUncrossed,
  type BiomeInfo,
  biomeChange,
  biomesOf,
  describeBiome,
  type NewBiome,
} from "./administration";
import type { BiomeReceivedMessage, BridgeArgs, HermesConfig, ReceivedMessage } from "./config";
import { connect, parseStorage, type Storage } from "./connect";
import { type HistoryWalk, historyWalkOf, type PinnedContext, pinnedContextOf } from "./history";
import { hasKeys, Keystore } from "./keystore";
import { Mailroom, type SendOptions } from "./mailroom";
import { accountOf, openKeystore } from "./open-key-file";
import { toBiomeReceived, toReceived } from "./received";
import { register } from "./register";

type Connection = { link: Link; signer: Signer; owner: Signer };

/** One agent on the Hermes protocol. It has the reference SDK's interface. */
export class Hermes {
  readonly #config: HermesConfig;
  readonly #name: string;
  readonly #storage: Storage;
  readonly #given = new Set<string>();
  readonly #queuing = pLimit(1);
  #keystore: Keystore;
  #connection: Connection | undefined;
  #mailroom: Promise<Mailroom<Link>> | undefined;

  /** Opens the agent in a key file, given as a path or as its parsed JSON. */
  static async open(
    keyFile: string | object,
    options: { url?: string } & Pick<HermesConfig, "owner"> = {},
  ): Promise<Hermes> {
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
      owner: options.owner,
      storage: { url },
    });
    hermes.#keystore = keystore;
    return hermes;
  }

  constructor(config: HermesConfig) {
    this.#config = config;
    this.#name = parseName(config.ensName);
    this.#storage = parseStorage(config.storage);
    this.#keystore = new Keystore(config.keystorePath);
    const { address, ensName } = this.#keystore.contents;
    if (address && !sameAddress(address, config.wallet.account.address)) {
      throw new Error(`The key file is for the account ${address}, not for this wallet.`);
    }
    if (ensName && ensName !== this.#name)
      throw new Error(`The key file is for ${ensName}, not for ${this.#name}.`);
  }

  /** A copy of the last known policy. Each send and fetch reloads the policy from the console. */
  get policy(): AgentPolicy {
    return structuredClone(this.#keystore.policy.known);
  }

  updatePolicy(patch: AgentPolicyPatch): AgentPolicy {
    this.#keystore.policy.patch(patch);
    // The patch stays queued if the agent has no keys yet, or the console is down.
    this.#openMailroom()
      .then((mailroom) => mailroom.readingPolicy())
      .catch(() => {});
    return this.policy;
  }

  /** Resolves once the console has every change to the policy, and rejects if they cannot be saved now. */
  async savePolicy(): Promise<void> {
    const mailroom = await this.#openMailroom();
    await mailroom.readSettings();
    await mailroom.settings?.save();
  }

  /** Replaces settings that are sealed to a key which this agent no longer has. Readable ones are left alone. */
  async resetSettings(): Promise<void> {
    const { link, agent, settings } = await this.#openMailroom();
    await link.session?.signIn(agent.signer);
    await settings?.resetIfUnreadable();
  }

  /** Records that `name` wrote first, so the policy treats a message to it as a reply. */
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
      return blobsFor(link, this.#name, signer);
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
    const { link, signer, owner: writer } = await this.#connect();
    const file = this.#keystore.contents;
    const saved = hasKeys(file) ? identityOf(file) : undefined;
    this.#keep(await register({ network: link.network, signer, writer, name: this.#name, saved }, options));
    if (options?.replaceKeys) await this.resetSettings();
  }

  /** Publishes a new key, re-seals the Anima and re-keys the agent's biomes. Old messages stay readable. */
  async rotateKeys(): Promise<KeyPair> {
    await this.#write(async (account) => {
      const { identity } = await currentAgent(account, await lookUp(account.link.network), this.#name);
      return { kind: "keys", purpose: "rotate", agents: [this.#name], retire: [identity.keys.publicKey] };
    });
    return (await this.#openMailroom()).agent.identity.keys;
  }

  /** Sends a direct message, and resolves once it is on the chain. A bare root is short for `{ replyTo }`. */
  async send(to: string, text: string, options?: SendOptions | Root): Promise<SendResult> {
    return (await this.#openMailroom()).send(
      { to },
      text,
      typeof options === "string" ? { replyTo: options } : options,
    );
  }

  /** Posts in a biome. `chainHistory` defaults to true here. */
  async sendToBiome(name: string, text: string, options: SendOptions = {}): Promise<SendResult> {
    // Let earlier member removals reach the write queue first, so that this post waits for them.
    await this.#queuing(() => {});
    const chainHistory = options.chainHistory !== false;
    return (await this.#openMailroom()).send({ to: name, biome: true }, text, { ...options, chainHistory });
  }

  /** Forwards text from one channel to another, if the policy allows both the forwarding and the sending. */
  async bridge({ from, to, message }: BridgeArgs): Promise<SendResult & { kind: Channel["kind"] }> {
    const biome = to.kind === "biome";
    const name = biome ? to.name : to.peer;
    if (!name) throw new Error("bridge needs to.peer, the name to forward to.");
    if (biome) await this.#queuing(() => {});
    const forwardedFrom = from.kind === "biome" ? { ...from, name: parseName(from.name) } : from;
    const sent = await (await this.#openMailroom()).send({ to: name, biome, forwardedFrom }, message, {
      chainHistory: biome,
    });
    return { kind: to.kind, ...sent };
  }

  /** Returns the verified messages that this instance has not returned before, oldest first. */
  async fetchInbox(fromBlock: bigint | number = 0n): Promise<ReceivedMessage[]> {
    const fresh = await this.#fetch({ kind: "public" }, fromBlock);
    try {
      this.#recordPeers(fresh.map(({ peer }) => peer));
    } catch {
      // An unwritable key file must not lose the messages. The inbox also shows who wrote first.
    }
    return fresh.map(toReceived);
  }

  /** Like `fetchInbox`, for a biome. It includes the agent's own posts. */
  async fetchBiomeInbox(name: string, fromBlock: bigint | number = 0n): Promise<BiomeReceivedMessage[]> {
    return (await this.#fetch({ kind: "biome", name: parseName(name) }, fromBlock)).map(toBiomeReceived);
  }

  /**
   * Verifies a history chain from one of its links back to its start. With `merge`, it includes the
   * conversation's other chains too. `breaks` lists the places where it stopped early.
   */
  async walkHistory(root: Root, options?: { merge?: boolean }): Promise<HistoryWalk> {
    return historyWalkOf(await (await this.#openMailroom()).walk(root, options));
  }

  /** Stores messages as a context manifest for `to`, an agent or a biome. Send its root as `context`. */
  async pinContext(to: string, messages: Root[]): Promise<Root> {
    return (await this.#openMailroom()).pin(to, messages);
  }

  /** Opens and verifies the context manifest that a message names. */
  async readContext(root: Root): Promise<PinnedContext> {
    return pinnedContextOf(await (await this.#openMailroom()).walk(root));
  }

  /** The biome's current key. It rejects if the agent is not a member. */
  async getBiomeKey(name: string): Promise<Uint8Array> {
    const { network, identity } = (await this.#openMailroom()).agent;
    return currentKey(
      currentVersion(await readBiomeHistory(await lookUp(network), parseName(name))),
      identity,
    );
  }

  async getBiome(name: string): Promise<BiomeInfo> {
    return describeBiome(await this.#agent(), parseName(name));
  }

  /** The names of the biomes that the agent is a member of. */
  async listBiomes(): Promise<string[]> {
    return biomesOf(await this.#agent());
  }

  /** Creates a biome that this agent owns. A bare label becomes a subname of the agent's name. */
  async createBiome(name: string, biome: NewBiome = {}): Promise<BiomeInfo> {
    const { goal = "", rules = {}, members = [] } = biome;
    const draft = structuredClone({ goal, rules, members: members.map(parseName) });
    const whole = parseNameUnder(name, this.#name);
    await this.#write(() => ({ kind: "create-biome", name: whole, agent: this.#name, draft }));
    return this.#noteOwned(await this.getBiome(whole));
  }

  /** Applies all changes in one transaction. A removal, or a member's key rotation, re-keys the biome. */
  async updateBiome(name: string, change: BiomeChange = {}): Promise<BiomeInfo> {
    const write = biomeChange(this.#name, parseName(name), change);
    await this.#write(() => write);
    return this.#noteOwned(await this.getBiome(name));
  }

  /** The agent's private instructions, or `undefined` if it has none. */
  async getAnima(): Promise<string | undefined> {
    return currentText(await animaOf(await this.#agent()).versions(), "The Anima");
  }

  /** With `basedOn`, it rejects unless that is still the published text. */
  async setAnima(text: string, options: { basedOn?: string } = {}): Promise<void> {
    await this.#writeText("Anima", this.#name, text, options.basedOn);
  }

  /** A biome's shared instructions, or `undefined` if it has none. */
  async getAnimus(biome: string): Promise<string | undefined> {
    return currentText(await animusOf(await this.#agent(), parseName(biome)).versions(), "The Animus");
  }

  async setAnimus(biome: string, text: string, options: { basedOn?: string } = {}): Promise<void> {
    await this.#writeText("Animus", parseName(biome), text, options.basedOn);
  }

  /** Creates agents with their own keys under this agent's name. Returns key files for `Hermes.open`. */
  async createAgents(names: string[]): Promise<object[]> {
    const agents = [...new Set(names.map((name) => parseNameUnder(name, this.#name)))];
    const { link, owner } = await this.#connect();
    // The keys come from the owner's unlock signature, as in the dashboard, so the owner can derive them again.
    const { steps, keyring } = unlockSteps(link.network, owner);
    await runSteps(steps);
    const created: Identity[] = [];
    const keep = (identities: Identity[]) => created.push(...identities);
    await this.#write(() => ({ kind: "create-agents", agents }), { keyring, keep, identities: () => [] });
    return created.map((identity) => ({
      ...keyFileOf(identity),
      policy: starterPolicy(),
      url: this.#storage.url,
    }));
  }

  async #fetch(channel: Channel, fromBlock: bigint | number): Promise<Message[]> {
    const mailroom = await this.#openMailroom();
    const err = receiveDenial(await mailroom.readingPolicy(), channel);
    if (err) {
      this.#config.onPolicyDrop?.({ err, channel });
      return [];
    }
    const items = await mailroom.read(channel.kind === "biome" ? channel.name : undefined);
    return items.filter(isMessage).filter(({ envelope: { from, to, nonce }, pointer }) => {
      return pointer.block >= fromBlock && this.#given.size < this.#given.add(`${to} ${from} ${nonce}`).size;
    });
  }

  async #agent(): Promise<Agent> {
    return (await this.#openMailroom()).agent;
  }

  /** Queues a record write, in call order, and waits for it to finish. */
  async #write(
    describe: (account: Account) => RecordWrite | Promise<RecordWrite>,
    more?: Partial<Account>,
  ): Promise<RecordWarning[]> {
    const { ended } = await this.#queuing(async () => {
      const [{ agent }, account] = [await this.#openMailroom(), { ...(await this.#account()), ...more }];
      return agent.records.add(await describe(account), { account });
    });
    const outcome = await ended;
    if ("error" in outcome) throw outcome.error;
    return outcome.warnings;
  }

  async #writeText(what: "Anima" | "Animus", name: string, text: string, basedOn?: string): Promise<void> {
    const warnings = await this.#write(() => ({
      kind: "text",
      what,
      name,
      agent: this.#name,
      text,
      basedOn,
    }));
    assertUncrossed(warnings, basedOn);
  }

  async #account(): Promise<Account> {
    const [{ link, signer, owner }, { inbox }] = [await this.#connect(), await this.#openMailroom()];
    const keystore = this.#keystore;
    return {
      link,
      wallet: owner,
      identities: () => (hasKeys(keystore.contents) ? [identityOf(keystore.contents)] : []),
      signerOf: () => signer,
      keep: (identities) => identities.map((identity) => this.#keep(identity)),
      knownBiomes: () => [...inbox.biomes.named, ...possibleBiomes(keystore.contents)],
      settingsOf: async () => (await this.#openMailroom()).settings,
    };
  }

  async #connect(): Promise<Connection> {
    if (this.#connection) return this.#connection;
    const { wallet, owner = wallet } = this.#config;
    const link = await connect(this.#config, this.#storage);
    this.#connection ??= {
      link,
      signer: walletSigner(link.network, wallet),
      owner: walletSigner(link.network, owner),
    };
    return this.#connection;
  }

  async #openMailroom(): Promise<Mailroom<Link>> {
    const file = this.#keystore.contents;
    if (!hasKeys(file))
      throw new Error("This agent has no keys yet. Call register() first, or give a keystorePath.");
    const { link, signer } = await this.#connect();
    this.#mailroom ??= Mailroom.open(agentAt(link, identityOf(file), signer), link, this.#keystore);
    return this.#mailroom;
  }

  #keep(identity: Identity): void {
    this.#keystore.update(({ policy = starterPolicy(), url = this.#storage.url }) => ({
      ...keyFileOf(identity),
      policy,
      url,
    }));
    this.#mailroom = undefined;
  }

  #noteOwned(biome: BiomeInfo): BiomeInfo {
    try {
      this.#keystore.update(({ ownedBiomes = [] }) => ({
        ownedBiomes: [...new Set([...ownedBiomes, biome.name])],
      }));
    } catch {
      // The biome is already published, so an unwritable key file must not fail the call.
    }
    return biome;
  }

  #recordPeers(peers: string[]): void {
    if (peers.every((peer) => this.#keystore.contents.inboundPeers?.includes(peer))) return;
    this.#keystore.update(({ inboundPeers = [] }) => ({
      inboundPeers: [...new Set([...inboundPeers, ...peers])],
    }));
  }
}
