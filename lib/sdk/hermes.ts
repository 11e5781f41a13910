import pLimit from "p-limit";
import { createClient } from "viem";
import { createRpcTransport } from "#http";
import { DEFAULT_CONSOLE_URL, fetchNetworkDescriptor, parseConsoleUrl } from "@/lib/api/console-network";
import type { Agent, Identity } from "@/lib/client/agent";
import { currentBiomeVersion, readBiomeHistory } from "@/lib/client/biomes/history";
import { requireBiomeKey } from "@/lib/client/biomes/keys";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import {
  createConnectedAgent,
  getAgentBlobStore,
  type NetworkConnection,
} from "@/lib/client/chain/connection";
import { readBytes } from "@/lib/client/files/file-source";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { identityToKeyFile } from "@/lib/client/identity/key-file";
import { unlockSteps } from "@/lib/client/identity/keyring";
import { currentInstructions } from "@/lib/client/instructions/versions";
import type { SendResult } from "@/lib/client/outbox/sender";
import { animaTarget, animusTarget } from "@/lib/client/record-queue/publish-instructions";
import { loadCurrentAgent, type WriterAccount } from "@/lib/client/records/account";
import type { RecordWarning } from "@/lib/client/records/warning";
import type { RecordWrite } from "@/lib/client/records/writes";
import { runSteps } from "@/lib/client/steps";
import { type InboxMessage, isMessage } from "@/lib/client/sync/items";
import { sameAddress } from "@/lib/network/ens/names";
import { createWalletSigner, type Signer } from "@/lib/network/rpc/signer";
import type { BiomeChange } from "@/lib/protocol/biome-change";
import type { KeyPair } from "@/lib/protocol/box";
import { InvalidInputError, KeyError } from "@/lib/protocol/errors";
import { listBiomeCandidates, parseKeyFile } from "@/lib/protocol/key-file";
import { parseName, parseNameOrLabel } from "@/lib/protocol/names";
import { getReceiveDenial, type PolicyChannel } from "@/lib/protocol/permissions";
import { type AgentPolicy, type AgentPolicyPatch, newAgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import { AgentActivity, toActivityRecord } from "./activity";
import { AgentClient, type SendOptions } from "./agent-client";
import { askAndWait, resumeAsk } from "./ask";
import { toFileSources } from "./attachments";
import {
  assertNoWriteConflict,
  type BiomeInfo,
  describeBiome,
  listMemberBiomes,
  type NewBiome,
} from "./biomes";
import { type BlobStorage, createBlobStorage } from "./blob-storage";
import { connectFromConfig, type ParsedStorage, parseStorageConfig, toWalletClient } from "./connect";
import { type HistoryWalk, type PinnedContext, toHistoryWalk, toPinnedContext } from "./history";
import { Keystore, keyFileToAccount, openKeystore } from "./keystore";
import { saveFileTo } from "./platform";
import {
  type BiomeReceivedMessage,
  type ReceivedMessage,
  toBiomeReceivedMessage,
  toReceivedMessage,
} from "./received";
import { ensureRegistered } from "./register";
import { translateRejections } from "./translate-rejections";
import type {
  ActivityRecord,
  AskOptions,
  AskResult,
  BridgeArgs,
  BridgeResult,
  HermesConfig,
  ReceivedFile,
  ViemWallet,
} from "./types";

type ConnectionAndSigners = { connection: NetworkConnection; signer: Signer; owner: Signer };

/** One agent on the Hermes protocol. It has the reference SDK's interface. */
export class Hermes {
  /** The blob store. Every download is checked against its root. */
  readonly blobStorage: BlobStorage = createBlobStorage(async () => {
    const { connection, signer } = await this.#connect();
    return { ...connection.network, blobs: getAgentBlobStore(connection, this.#name, signer) };
  });
  readonly #config: HermesConfig;
  readonly #name: string;
  readonly #storage: ParsedStorage;
  /** The messages that a fetch has returned, by recipient, sender and nonce. */
  readonly #returned = new Set<string>();
  readonly #writeOrder = pLimit(1);
  #keystore: Keystore;
  #connection: ConnectionAndSigners | undefined;
  #client: Promise<AgentClient<NetworkConnection>> | undefined;

  /** Opens the agent in a key file, given as a path or as its parsed JSON. */
  static async open(
    keyFile: string | object,
    options: { url?: string } & Pick<HermesConfig, "owner"> = {},
  ): Promise<Hermes> {
    const source = typeof keyFile === "string" ? keyFile : parseKeyFile(JSON.stringify(keyFile));
    const { keystore, file } = openKeystore(source);
    const url = parseConsoleUrl(options.url ?? file.url ?? DEFAULT_CONSOLE_URL);
    const { rpcUrl, contracts } = await fetchNetworkDescriptor(url);
    const transport = createRpcTransport(rpcUrl, { retryCount: 3 });
    const wallet = createClient({ account: keyFileToAccount(file), transport });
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

  static {
    translateRejections(Hermes, Hermes.prototype);
  }

  constructor(config: HermesConfig) {
    this.#config = config;
    this.#name = parseName(config.ensName);
    this.#storage = parseStorageConfig(config.storage);
    this.#keystore = new Keystore(config.keystorePath);
    const { address, ensName } = this.#keystore.contents;
    if (address && !sameAddress(address, config.wallet.account.address)) {
      throw new KeyError("BAD_KEY_FILE", `The key file is for the account ${address}, not for this wallet.`);
    }
    if (ensName && ensName !== this.#name)
      throw new KeyError("BAD_KEY_FILE", `The key file is for ${ensName}, not for ${this.#name}.`);
  }

  /** A copy of the last known policy. Each send and fetch reloads the policy from the console. */
  get policy(): AgentPolicy {
    return structuredClone(this.#keystore.policy);
  }

  updatePolicy(patch: AgentPolicyPatch): AgentPolicy {
    this.#keystore.queuePolicyPatch(patch);
    // The patch stays queued if the agent has no keys yet, or the console is down.
    this.#openClient()
      .then((client) => client.policyForReading())
      .catch(() => {});
    return this.policy;
  }

  /** Resolves once the console has every change to the policy, and rejects if they cannot be saved now. */
  async savePolicy(): Promise<void> {
    const client = await this.#openClient();
    await client.readSettings();
    await client.settings?.save();
  }

  /** Replaces settings that are sealed to a key which this agent no longer has. Readable ones are left alone. */
  async resetSettings(): Promise<void> {
    const { connection, agent, settings } = await this.#openClient();
    await connection.session?.signIn(agent.signer);
    await settings?.resetIfUnreadable();
  }

  /** Records that `name` wrote first, so the policy treats a message to it as a reply. */
  recordInboundPeer(name: string): void {
    this.#keystore.addInboundContacts([parseName(name)]);
  }

  /**
   * Derives the agent's key and publishes its records, if they are not there yet. On the local network it
   * first claims and funds a free name.
   */
  async register(options?: { replaceKeys?: boolean }): Promise<void> {
    const { connection, signer, owner: writer } = await this.#connect();
    const saved = this.#keystore.identity;
    const account = { network: connection.network, signer, writer, name: this.#name, saved };
    this.#saveIdentity(await ensureRegistered(account, options));
    if (options?.replaceKeys) await this.resetSettings();
  }

  /** Publishes a new key, re-seals the Anima and re-keys the agent's biomes. Old messages stay readable. */
  async rotateKeys(): Promise<KeyPair> {
    await this.#write(async (account) => {
      const reader = await getPinnedReader(account.link.network);
      const { identity } = await loadCurrentAgent(account, reader, this.#name);
      return { kind: "keys", purpose: "rotate", agents: [this.#name], retire: [identity.keys.publicKey] };
    });
    return (await this.#agent()).identity.keys;
  }

  /** Sends a direct message, and resolves once it is on the chain. A bare root is short for `{ replyTo }`. */
  async send(to: string, text: string, options?: SendOptions | Root): Promise<SendResult> {
    const sendOptions = typeof options === "string" ? { replyTo: options } : options;
    return this.#send({ to }, text, sendOptions);
  }

  /** Posts in a biome. `chainHistory` defaults to true here. */
  async sendToBiome(name: string, text: string, options: SendOptions = {}): Promise<SendResult> {
    // Let earlier member removals reach the write queue first, so that this post waits for them.
    await this.#writeOrder(() => {});
    const chainHistory = options.chainHistory !== false;
    return this.#send({ to: name, biome: true }, text, { ...options, chainHistory });
  }

  async #send(
    recipient: { to: string; biome?: boolean },
    text: string,
    options: SendOptions = {},
  ): Promise<SendResult> {
    const client = await this.#openClient();
    return client.send(recipient, text, {
      ...options,
      files: await toFileSources(client.agent.network.blobs, options.files),
    });
  }

  /** Downloads, checks and decrypts a received file. */
  async readFile(file: ReceivedFile): Promise<Uint8Array> {
    return readBytes(openSealedFile((await this.#openClient()).agent.network.blobs, file));
  }

  /** Saves a received file in a folder, under a safe name and never over another file. Returns its path. */
  async saveFile(file: ReceivedFile, folder: string): Promise<string> {
    return (await saveFileTo(folder, openSealedFile((await this.#openClient()).agent.network.blobs, file)))
      .path;
  }

  /** Sends a request to an agent or a team, and resolves with its one answer. */
  async ask(to: string, text: string, options: AskOptions = {}): Promise<AskResult> {
    await this.#writeOrder(() => {});
    return askAndWait(await this.#openClient(), to, text, options);
  }

  /** Waits for the answer to an earlier request, which any of the agent's devices may have sent. */
  async resumeAsk(
    requestId: string,
    options: Pick<AskOptions, "signal" | "onProgress"> = {},
  ): Promise<AskResult> {
    return resumeAsk(await this.#openClient(), requestId, options);
  }

  /** The agent's turns, oldest first. With `limit`, only that many of the newest. */
  async activity({ limit }: { limit?: number } = {}): Promise<ActivityRecord[]> {
    return (await new AgentActivity(await this.#openClient()).list({ limit })).turns.map(toActivityRecord);
  }

  /** Stops a turn, approves or denies the action that it waits for, or runs it again. */
  async decide(
    turnId: string,
    action: "stop" | "approve" | "deny" | "retry",
    options: { always?: boolean } = {},
  ): Promise<void> {
    await new AgentActivity(await this.#openClient()).decide(turnId, action, options);
  }

  /** Forwards text from one channel to another, if the policy allows both the forwarding and the sending. */
  async bridge({ from, to, message }: BridgeArgs): Promise<BridgeResult> {
    const biome = to.kind === "biome";
    const name = biome ? to.name : to.peer;
    if (!name)
      throw new InvalidInputError("INVALID_ARGUMENT", "bridge needs to.peer, the name to forward to.");
    if (biome) await this.#writeOrder(() => {});
    const forwardedFrom = from.kind === "biome" ? { ...from, name: parseName(from.name) } : from;
    const client = await this.#openClient();
    const sent = await client.send({ to: name, biome, forwardedFrom }, message, { chainHistory: biome });
    return { kind: to.kind, ...sent };
  }

  /** Returns the verified messages that this instance has not returned before, oldest first. */
  async fetchInbox(fromBlock: bigint | number = 0n): Promise<ReceivedMessage[]> {
    const messages = await this.#fetch({ kind: "public" }, fromBlock);
    try {
      this.#keystore.addInboundContacts(messages.map(({ peer }) => peer));
    } catch {
      // An unwritable key file must not lose the messages. The inbox also shows who wrote first.
    }
    return messages.map(toReceivedMessage);
  }

  /** Like `fetchInbox`, for a biome. It includes the agent's own posts. */
  async fetchBiomeInbox(name: string, fromBlock: bigint | number = 0n): Promise<BiomeReceivedMessage[]> {
    const posts = await this.#fetch({ kind: "biome", name: parseName(name) }, fromBlock);
    return posts.map(toBiomeReceivedMessage);
  }

  /**
   * Verifies a history chain from one of its links back to its start. With `merge`, it includes the
   * conversation's other chains too. `breaks` lists the places where it stopped early.
   */
  async walkHistory(root: Root, options?: { merge?: boolean }): Promise<HistoryWalk> {
    return toHistoryWalk(await (await this.#openClient()).walkHistory(root, options));
  }

  /** Stores messages as a context manifest for `to`, an agent or a biome. Send its root as `context`. */
  async pinContext(to: string, messages: Root[]): Promise<Root> {
    return (await this.#openClient()).pinContext(to, messages);
  }

  /** Opens and verifies the context manifest that a message names. */
  async readContext(root: Root): Promise<PinnedContext> {
    return toPinnedContext(await (await this.#openClient()).walkHistory(root));
  }

  /** The biome's current key. It rejects if the agent is not a member. */
  async getBiomeKey(name: string): Promise<Uint8Array> {
    const { network, identity } = await this.#agent();
    const history = await readBiomeHistory(await getPinnedReader(network), parseName(name));
    return requireBiomeKey(currentBiomeVersion(history), identity);
  }

  async getBiome(name: string): Promise<BiomeInfo> {
    return describeBiome(await this.#agent(), parseName(name));
  }

  /** The names of the biomes that the agent is a member of. */
  async listBiomes(): Promise<string[]> {
    return listMemberBiomes(await this.#agent());
  }

  /** Creates a biome that this agent owns. A bare label becomes a subname of the agent's name. */
  async createBiome(name: string, biome: NewBiome = {}): Promise<BiomeInfo> {
    const { goal = "", rules = {}, members = [] } = biome;
    const draft = structuredClone({ goal, rules, members: members.map(parseName) });
    const fullName = parseNameOrLabel(name, this.#name);
    return this.#writeBiome({ kind: "create-biome", name: fullName, agent: this.#name, draft });
  }

  /** Applies all changes in one transaction. A removal, or a member's key rotation, re-keys the biome. */
  async updateBiome(name: string, change: BiomeChange = {}): Promise<BiomeInfo> {
    const [add, remove] = [change.add?.map(parseName), change.remove?.map(parseName)];
    const copy = structuredClone({ ...change, add, remove });
    return this.#writeBiome({ kind: "change-biome", name: parseName(name), agent: this.#name, change: copy });
  }

  /** The agent's private instructions, or `undefined` if it has none. */
  async getAnima(): Promise<string | undefined> {
    return currentInstructions(await animaTarget(await this.#agent()).versions(), "The Anima");
  }

  /** With `basedOn`, it rejects unless that is still the published text. */
  async setAnima(text: string, { basedOn }: { basedOn?: string } = {}): Promise<void> {
    await this.#writeInstructions({ what: "Anima", name: this.#name, text, basedOn });
  }

  /** A biome's shared instructions, or `undefined` if it has none. */
  async getAnimus(biome: string): Promise<string | undefined> {
    const versions = await animusTarget(await this.#agent(), parseName(biome)).versions();
    return currentInstructions(versions, "The Animus");
  }

  async setAnimus(biome: string, text: string, { basedOn }: { basedOn?: string } = {}): Promise<void> {
    await this.#writeInstructions({ what: "Animus", name: parseName(biome), text, basedOn });
  }

  /** Creates agents with their own keys under this agent's name. Returns key files for `Hermes.open`. */
  async createAgents(names: string[]): Promise<object[]> {
    const agents = [...new Set(names.map((name) => parseNameOrLabel(name, this.#name)))];
    const { connection, owner } = await this.#connect();
    // The keys come from the owner's unlock signature, as in the dashboard, so the owner can derive them again.
    const { steps, keyring } = unlockSteps(connection.network, owner);
    await runSteps(steps);
    const created: Identity[] = [];
    const saveIdentities = (identities: Identity[]) => created.push(...identities);
    const overrides = { keyring, saveIdentities, identities: () => [] };
    await this.#write(() => ({ kind: "create-agents", agents }), overrides);
    return created.map((identity) => ({
      ...identityToKeyFile(identity),
      policy: newAgentPolicy(),
      url: this.#storage.url,
    }));
  }

  async #fetch(channel: PolicyChannel, fromBlock: bigint | number): Promise<InboxMessage[]> {
    const client = await this.#openClient();
    const err = getReceiveDenial(await client.policyForReading(), channel);
    if (err) {
      this.#config.onPolicyDrop?.({ err, channel });
      return [];
    }
    const items = await client.read(channel.kind === "biome" ? channel.name : undefined);
    return items.filter(isMessage).filter(({ envelope: { from, to, nonce }, pointer }) => {
      const key = `${to} ${from} ${nonce}`;
      if (pointer.block < fromBlock || this.#returned.has(key)) return false;
      this.#returned.add(key);
      return true;
    });
  }

  async #agent(): Promise<Agent> {
    return (await this.#openClient()).agent;
  }

  /** Queues a record write, in call order, and waits for it to finish. */
  async #write(
    describe: (account: WriterAccount) => RecordWrite | Promise<RecordWrite>,
    overrides?: Partial<WriterAccount>,
  ): Promise<RecordWarning[]> {
    const { ended } = await this.#writeOrder(async () => {
      const [{ agent }, account] = [await this.#openClient(), { ...(await this.#account()), ...overrides }];
      return agent.records.add(await describe(account), { account });
    });
    const outcome = await ended;
    if ("error" in outcome) throw outcome.error;
    return outcome.warnings;
  }

  async #writeBiome(write: RecordWrite & { name: string }): Promise<BiomeInfo> {
    await this.#write(() => write);
    this.#keystore.tryUpdate(({ ownedBiomes = [] }) => ({
      ownedBiomes: [...new Set([...ownedBiomes, write.name])],
    }));
    return this.getBiome(write.name);
  }

  async #writeInstructions(edit: Omit<RecordWrite & { kind: "text" }, "kind" | "agent">): Promise<void> {
    const warnings = await this.#write(() => ({ kind: "text", agent: this.#name, ...edit }));
    assertNoWriteConflict(warnings, edit.basedOn);
  }

  async #account(): Promise<WriterAccount> {
    const { connection, signer, owner } = await this.#connect();
    const { inbox } = await this.#openClient();
    return {
      link: connection,
      wallet: owner,
      identities: () => [this.#keystore.identity ?? []].flat(),
      signerOf: () => signer,
      saveIdentities: (identities) => identities.map((identity) => this.#saveIdentity(identity)),
      knownBiomes: () => [...inbox.biomes.named, ...listBiomeCandidates(this.#keystore.contents)],
      settingsOf: async () => (await this.#openClient()).settings,
    };
  }

  async #connect(): Promise<ConnectionAndSigners> {
    if (this.#connection) return this.#connection;
    const { wallet, owner = wallet } = this.#config;
    const connection = await connectFromConfig(this.#config, this.#storage);
    const toSigner = (client: ViemWallet) => createWalletSigner(connection.network, toWalletClient(client));
    this.#connection ??= { connection, signer: toSigner(wallet), owner: toSigner(owner) };
    return this.#connection;
  }

  async #openClient(): Promise<AgentClient<NetworkConnection>> {
    const { identity } = this.#keystore;
    if (!identity)
      throw new KeyError(
        "NOT_REGISTERED",
        "This agent has no keys yet. Call register() first, or give a keystorePath.",
      );
    const { connection, signer } = await this.#connect();
    const agent = createConnectedAgent(connection, identity, signer);
    this.#client ??= AgentClient.open(agent, connection, this.#keystore);
    return this.#client;
  }

  #saveIdentity(identity: Identity): void {
    this.#keystore.update(({ policy = newAgentPolicy(), url = this.#storage.url }) => ({
      ...identityToKeyFile(identity),
      policy,
      url,
    }));
    this.#client = undefined;
  }
}
