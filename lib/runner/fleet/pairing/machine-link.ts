import { existsSync, rmSync } from "node:fs";
import type { Hex } from "viem";
import type { ConsoleConnection } from "@/lib/client/chain/connection";
import type { ConsoleEvents } from "@/lib/client/events/console-events";
import { identityHasKey } from "@/lib/client/identity/identities";
import { identityToKeyFile, keyFileToIdentity } from "@/lib/client/identity/key-file";
import {
  acceptanceDocument,
  assignmentsDocument,
  reportDocument,
} from "@/lib/client/machines/sealed-document";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import { raceTimeout } from "@/lib/network/timeout";
import { sharedKey, unseal } from "@/lib/protocol/box";
import { sameJson } from "@/lib/protocol/canonical-json";
import { bytes32Field } from "@/lib/protocol/fields";
import type { KeyFile } from "@/lib/protocol/key-file";
import { type Assignments, type MachineReport, REPORT_EVERY_MS } from "@/lib/protocol/pairing";
import { newAgentPolicy } from "@/lib/protocol/policy";
import { Keystore } from "@/lib/sdk/keystore";
import { FileSet } from "../file/watch-files";
import { openPairingState, type Pairing } from "./pairing-state";

const POLL_MS = 2000;
const FAREWELL_TIMEOUT_MS = 1500;

export type AssignedAgent = Pairing["agents"][number] & { keyFile: string };

type LinkOptions = {
  connection: ConsoleConnection;
  events: ConsoleEvents;
  stateFolder: string;
  /** What the machine offers and runs now. */
  describe(): Pick<MachineReport, "backends" | "agents">;
  /** The key file of one of the fleet file's own agents. */
  ownKeyFile(name: string): string | undefined;
  onAssignments(): void;
  onNotice(text: string): void;
  onError(error: unknown): void;
};

/** The machine's side of a pairing: it takes the wallet's answer and its assignments, and reports what it runs. */
export class MachineLink {
  readonly #state: ReturnType<typeof openPairingState>;
  readonly #stopping = new AbortController();
  #pairing: Pairing | undefined;
  #reported: MachineReport | undefined;
  #polling: Poller | undefined;

  constructor(readonly options: LinkOptions) {
    this.#state = openPairingState(options.stateFolder, options.connection.descriptor.networkId);
    this.#pairing = this.#state.pairing.read();
  }

  /** The agents that the dashboard has given this machine. They are kept on disk, so they survive a restart. */
  get assigned(): AssignedAgent[] {
    const all = this.#pairing?.agents ?? [];
    return all
      .map((agent) => ({ ...agent, keyFile: this.#state.keyFileOf(agent.name) }))
      .filter(({ keyFile }) => existsSync(keyFile));
  }

  start(): void {
    const { events, onError } = this.options;
    if (this.#polling || this.#stopping.signal.aborted) return;
    this.#polling = startPolling(() => this.#sync(), {
      everyMs: POLL_MS,
      wakeOn: events.wakeOn(["document"]),
      canWait: () => events.covers(),
      onError,
    });
    void this.#watchInvitation();
  }

  /** Call it when `describe` may give something new. */
  readonly wake = (): void => this.#polling?.wake();

  async stop(): Promise<void> {
    this.#stopping.abort();
    const farewell = async () => {
      await this.#polling?.stop();
      if (this.#reported) await this.#writeReport({ ...this.#reported, at: 0 });
    };
    await raceTimeout(FAREWELL_TIMEOUT_MS, farewell()).catch(() => {});
  }

  async #watchInvitation(): Promise<void> {
    for (const { signal } = this.#stopping; !signal.aborted; this.wake()) {
      const files = new FileSet();
      files.add(this.#state.invitation.path);
      await files.changed(signal);
    }
  }

  async #sync(): Promise<void> {
    const { connection, events } = this.options;
    const awaited = await this.#takeAcceptance();
    const assignments = this.#pairing && assignmentsDocument(connection, this.#pairing.key);
    events.followDocuments([awaited, assignments?.id].filter((id) => id !== undefined));
    const { value } = (await assignments?.read()) ?? {};
    if (value && this.#pairing && value.version > this.#pairing.version)
      this.#takeAssignments(this.#pairing, value);
    if (!this.#pairing) return;
    const report = { ...this.options.describe(), version: this.#pairing.version, at: Date.now() };
    const last = this.#reported;
    if (!last || report.at - last.at > REPORT_EVERY_MS || !sameJson({ ...report, at: last.at }, last))
      await this.#writeReport(report);
  }

  /** Returns the id of the document to wait for, if an invitation is still open. */
  async #takeAcceptance(): Promise<Hex | undefined> {
    const { connection, onNotice } = this.options;
    const { invitation, keys } = this.#state.invitation.read() ?? {};
    if (!invitation || !keys) return undefined;
    if (Date.now() > invitation.expiresAt) {
      this.#state.invitation.write(undefined);
      return void onNotice('The pairing link has expired. Run "up --pair" for a new one.');
    }
    const answer = acceptanceDocument(connection, invitation.secret);
    const { value } = await answer.read();
    const key =
      value && bytes32Field.safeParse(unseal(value.sealed, [sharedKey(keys, value.publicKey)])).data;
    if (!value || !key) return answer.id;
    if (key !== this.#pairing?.key) this.#save({ key, version: 0, agents: [] });
    this.#state.invitation.write(undefined);
    return void onNotice(`Paired with the wallet ${value.wallet}.`);
  }

  #takeAssignments(pairing: Pairing, { version, unpaired, agents }: Assignments): void {
    const { ownKeyFile, onNotice } = this.options;
    this.#state.makeKeysFolder();
    for (const { name, backend, keyFile } of agents) {
      const own = ownKeyFile(name);
      const path = own ?? (backend === undefined ? undefined : this.#state.keyFileOf(name));
      if (path && keyFile?.ensName === name) this.#storeKeys(path, keyFile, own !== undefined);
    }
    const assigned = agents.flatMap(({ name, backend, since }) =>
      backend === undefined ? [] : { name, backend, since },
    );
    this.#save(unpaired ? undefined : { ...pairing, version, agents: assigned });
    if (unpaired)
      onNotice(
        "This machine has been unpaired. The agents that it was given are stopped, and their keys deleted.",
      );
  }

  /** A key file of the machine's own is replaced only by a rotation of its keys, which keeps them among its former ones. */
  #storeKeys(path: string, given: KeyFile, isOwn: boolean): void {
    const keystore = new Keystore(path);
    const [held, identity] = [keystore.identity, keyFileToIdentity(given)];
    if (held?.keys.publicKey === identity.keys.publicKey) return;
    if (isOwn && !identityHasKey(identity, held?.keys.publicKey)) return;
    // The old account may hold funds, and its key cannot be derived again.
    if (isOwn && held?.privateKey !== identity.privateKey)
      new Keystore(`${path}.${held?.address}`).update(() => keystore.contents);
    keystore.update(({ policy = newAgentPolicy() }) => ({
      ...identityToKeyFile(identity),
      policy,
      url: this.options.connection.url,
    }));
  }

  #save(next: Pairing | undefined): void {
    const kept = next?.agents.map(({ name }) => name) ?? [];
    for (const { name, keyFile } of this.assigned) if (!kept.includes(name)) rmSync(keyFile, { force: true });
    this.#state.pairing.write(next);
    this.#pairing = next;
    this.#reported = undefined;
    this.options.onAssignments();
  }

  async #writeReport(report: MachineReport): Promise<void> {
    if (!this.#pairing) return;
    const document = reportDocument(this.options.connection, this.#pairing.key);
    await document.update(async () => report, { replacesAltered: true });
    this.#reported = report;
  }
}
