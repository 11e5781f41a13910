import pLimit from "p-limit";
import { createClient, http } from "viem";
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
import { identityToKeyFile, keyFileToIdentity } from "@/lib/client/identity/key-file";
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
import type { BlobStore } from "@/lib/network/network";
import { createWalletSigner, type Signer } from "@/lib/network/rpc/signer";
import { downloadBlob, uploadBlob } from "@/lib/network/storage/blobs";
import type { BiomeChange } from "@/lib/protocol/biome-change";
import type { KeyPair } from "@/lib/protocol/box";
import { listBiomeCandidates, parseKeyFile } from "@/lib/protocol/key-file";
import { parseName, parseNameOrLabel } from "@/lib/protocol/names";
import type { PolicyChannel } from "@/lib/protocol/permissions";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import { type AgentPolicy, type AgentPolicyPatch, newAgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import { AgentClient, type SendOptions } from "./agent-client";
import {
  assertNoWriteConflict,
  type BiomeInfo,
  describeBiome,
  listMemberBiomes,
  type NewBiome,
  toBiomeWrite,
} from "./biomes";
import { connectFromConfig, parseStorageConfig, type StorageConfig } from "./connect";
import { type HistoryWalk, type PinnedContext, toHistoryWalk, toPinnedContext } from "./history";
import { hasKeys, Keystore } from "./keystore";
import { keyFileToAccount, openKeystore } from "./open-key-file";
import { toBiomeReceivedMessage, toReceivedMessage } from "./received";
import { ensureRegistered } from "./register";
import type { BiomeReceivedMessage, BridgeArgs, HermesConfig, ReceivedMessage } from "./types";

type ConnectionAndSigners = { link: NetworkConnection; signer: Signer; owner: Signer };

/** One agent on the Hermes protocol. It has the reference SDK's interface. */
export class Hermes {
  readonly #config: HermesConfig;
  readonly #name: string;
  readonly #storage: StorageConfig;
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
    const { keystore, file } = openKeystore(
      typeof keyFile === "string" ? keyFile : parseKeyFile(JSON.stringify(keyFile)),
    );
    const url = parseConsoleUrl(options.url ?? file.url ?? DEFAULT_CONSOLE_URL);
    const { rpcUrl, contracts } = await fetchNetworkDescriptor(url);
    const wallet = createClient({
      account: keyFileToAccount(file),
      transport: http(rpcUrl, { batch: true }),
    });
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
    this.#storage = parseStorageConfig(config.storage);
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
    return structuredClone(this.#keystore.policy.cached);
  }

  updatePolicy(patch: AgentPolicyPatch): AgentPolicy {
    this.#keystore.policy.patch(patch);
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
    this.#recordInboundContacts([parseName(name)]);
  }

  /** The blob store. Every download is checked against its root. */
  get blobStorage(): {
    uploadBlob(bytes: Uint8Array): Promise<Root>;
    downloadBlob(root: Root): Promise<Uint8Array>;
  } {
    const store = async (): Promise<BlobStore> => {
      const { link: connection, signer } = await this.#connect();
      return getAgentBlobStore(connection, this.#name, signer);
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
    const { link: connection, signer, owner: writer } = await this.#connect();
    const file = this.#keystore.contents;
    const saved = hasKeys(file) ? keyFileToIdentity(file) : undefined;
    this.#saveIdentity(
      await ensureRegistered(
        { network: connection.network, signer, writer, name: this.#name, saved },
        options,
      ),
    );
    if (options?.replaceKeys) await this.resetSettings();
  }

  /** Publishes a new key, re-seals the Anima and re-keys the agent's biomes. Old messages stay readable. */
  async rotateKeys(): Promise<KeyPair> {
    await this.#write(async (account) => {
      const { identity } = await loadCurrentAgent(
        account,
        await getPinnedReader(account.link.network),
        this.#name,
      );
      return { kind: "keys", purpose: "rotate", agents: [this.#name], retire: [identity.keys.publicKey] };
    });
    return (await this.#openClient()).agent.identity.keys;
  }

  /** Sends a direct message, and resolves once it is on the chain. A bare root is short for `{ replyTo }`. */
  async send(to: string, text: string, options?: SendOptions | Root): Promise<SendResult> {
    return (await this.#openClient()).send(
      { to },
      text,
      typeof options === "string" ? { replyTo: options } : options,
    );
  }

  /** Posts in a biome. `chainHistory` defaults to true here. */
  async sendToBiome(name: string, text: string, options: SendOptions = {}): Promise<SendResult> {
    // Let earlier member removals reach the write queue first, so that this post waits for them.
    await this.#writeOrder(() => {});
    const chainHistory = options.chainHistory !== false;
    return (await this.#openClient()).send({ to: name, biome: true }, text, { ...options, chainHistory });
  }

  /** Forwards text from one channel to another, if the policy allows both the forwarding and the sending. */
  async bridge({ from, to, message }: BridgeArgs): Promise<SendResult & { kind: PolicyChannel["kind"] }> {
    const biome = to.kind === "biome";
    const name = biome ? to.name : to.peer;
    if (!name) throw new Error("bridge needs to.peer, the name to forward to.");
    if (biome) await this.#writeOrder(() => {});
    const forwardedFrom = from.kind === "biome" ? { ...from, name: parseName(from.name) } : from;
    const sent = await (await this.#openClient()).send({ to: name, biome, forwardedFrom }, message, {
      chainHistory: biome,
    });
    return { kind: to.kind, ...sent };
  }

  /** Returns the verified messages that this instance has not returned before, oldest first. */
  async fetchInbox(fromBlock: bigint | number = 0n): Promise<ReceivedMessage[]> {
    const messages = await this.#fetch({ kind: "public" }, fromBlock);
    try {
      this.#recordInboundContacts(messages.map(({ peer }) => peer));
    } catch {
      // An unwritable key file must not lose the messages. The inbox also shows who wrote first.
    }
    return messages.map(toReceivedMessage);
  }

  /** Like `fetchInbox`, for a biome. It includes the agent's own posts. */
  async fetchBiomeInbox(name: string, fromBlock: bigint | number = 0n): Promise<BiomeReceivedMessage[]> {
    return (await this.#fetch({ kind: "biome", name: parseName(name) }, fromBlock)).map(
      toBiomeReceivedMessage,
    );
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
    const { network, identity } = (await this.#openClient()).agent;
    return requireBiomeKey(
      currentBiomeVersion(await readBiomeHistory(await getPinnedReader(network), parseName(name))),
      identity,
    );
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
    await this.#write(() => ({ kind: "create-biome", name: fullName, agent: this.#name, draft }));
    return this.#recordOwnedBiome(await this.getBiome(fullName));
  }

  /** Applies all changes in one transaction. A removal, or a member's key rotation, re-keys the biome. */
  async updateBiome(name: string, change: BiomeChange = {}): Promise<BiomeInfo> {
    const write = toBiomeWrite(this.#name, parseName(name), change);
    await this.#write(() => write);
    return this.#recordOwnedBiome(await this.getBiome(name));
  }

  /** The agent's private instructions, or `undefined` if it has none. */
  async getAnima(): Promise<string | undefined> {
    return currentInstructions(await animaTarget(await this.#agent()).versions(), "The Anima");
  }

  /** With `basedOn`, it rejects unless that is still the published text. */
  async setAnima(text: string, options: { basedOn?: string } = {}): Promise<void> {
    await this.#writeInstructions("Anima", this.#name, text, options.basedOn);
  }

  /** A biome's shared instructions, or `undefined` if it has none. */
  async getAnimus(biome: string): Promise<string | undefined> {
    return currentInstructions(
      await animusTarget(await this.#agent(), parseName(biome)).versions(),
      "The Animus",
    );
  }

  async setAnimus(biome: string, text: string, options: { basedOn?: string } = {}): Promise<void> {
    await this.#writeInstructions("Animus", parseName(biome), text, options.basedOn);
  }

  /** Creates agents with their own keys under this agent's name. Returns key files for `Hermes.open`. */
  async createAgents(names: string[]): Promise<object[]> {
    const agents = [...new Set(names.map((name) => parseNameOrLabel(name, this.#name)))];
    const { link: connection, owner } = await this.#connect();
    // The keys come from the owner's unlock signature, as in the dashboard, so the owner can derive them again.
    const { steps, keyring } = unlockSteps(connection.network, owner);
    await runSteps(steps);
    const created: Identity[] = [];
    const saveIdentities = (identities: Identity[]) => created.push(...identities);
    await this.#write(() => ({ kind: "create-agents", agents }), {
      keyring,
      saveIdentities,
      identities: () => [],
    });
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
      return (
        pointer.block >= fromBlock && this.#returned.size < this.#returned.add(`${to} ${from} ${nonce}`).size
      );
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

  async #writeInstructions(
    what: "Anima" | "Animus",
    name: string,
    text: string,
    basedOn?: string,
  ): Promise<void> {
    const warnings = await this.#write(() => ({
      kind: "text",
      what,
      name,
      agent: this.#name,
      text,
      basedOn,
    }));
    assertNoWriteConflict(warnings, basedOn);
  }

  async #account(): Promise<WriterAccount> {
    const [{ link: connection, signer, owner }, { inbox }] = [
      await this.#connect(),
      await this.#openClient(),
    ];
    const keystore = this.#keystore;
    return {
      link: connection,
      wallet: owner,
      identities: () => (hasKeys(keystore.contents) ? [keyFileToIdentity(keystore.contents)] : []),
      signerOf: () => signer,
      saveIdentities: (identities) => identities.map((identity) => this.#saveIdentity(identity)),
      knownBiomes: () => [...inbox.biomes.named, ...listBiomeCandidates(keystore.contents)],
      settingsOf: async () => (await this.#openClient()).settings,
    };
  }

  async #connect(): Promise<ConnectionAndSigners> {
    if (this.#connection) return this.#connection;
    const { wallet, owner = wallet } = this.#config;
    const connection = await connectFromConfig(this.#config, this.#storage);
    this.#connection ??= {
      link: connection,
      signer: createWalletSigner(connection.network, wallet),
      owner: createWalletSigner(connection.network, owner),
    };
    return this.#connection;
  }

  async #openClient(): Promise<AgentClient<NetworkConnection>> {
    const file = this.#keystore.contents;
    if (!hasKeys(file))
      throw new Error("This agent has no keys yet. Call register() first, or give a keystorePath.");
    const { link: connection, signer } = await this.#connect();
    this.#client ??= AgentClient.open(
      createConnectedAgent(connection, keyFileToIdentity(file), signer),
      connection,
      this.#keystore,
    );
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

  #recordOwnedBiome(biome: BiomeInfo): BiomeInfo {
    try {
      this.#keystore.update(({ ownedBiomes = [] }) => ({
        ownedBiomes: [...new Set([...ownedBiomes, biome.name])],
      }));
    } catch {
      // The biome is already published, so an unwritable key file must not fail the call.
    }
    return biome;
  }

  #recordInboundContacts(contacts: string[]): void {
    if (contacts.every((peer) => this.#keystore.contents.inboundPeers?.includes(peer))) return;
    this.#keystore.update(({ inboundPeers = [] }) => ({
      inboundPeers: [...new Set([...inboundPeers, ...contacts])],
    }));
  }
}
