import { hexToBytes, keccak256 } from "viem";
import * as z from "zod";
import { type Network, readHeadNumber } from "@/lib/network/network";
import { seal, sharedKey } from "@/lib/protocol/box";
import { sameJson } from "@/lib/protocol/canonical-json";
import { defineError } from "@/lib/protocol/errors";
import { bytes32Field } from "@/lib/protocol/fields";
import type { KeyFile } from "@/lib/protocol/key-file";
import { keyPairFromSecret } from "@/lib/protocol/keys";
import {
  type Assignments,
  type Invitation,
  type MachineReport,
  REPORT_EVERY_MS,
} from "@/lib/protocol/pairing";
import type { AgentListWriter } from "../identity/agent-list-remote";
import { identityToKeyFile } from "../identity/key-file";
import { type Keyring, randomSeed } from "../identity/keyring";
import type { RunOn } from "../records/writes";
import { acceptanceDocument, assignmentsDocument, reportDocument, SealedDocument } from "./sealed-document";

/** `publicKey` is the key that the machine was given. With no `backend`, the agent is of the machine's own file. */
const placementSchema = z.looseObject({
  publicKey: z.string(),
  backend: z.string().optional(),
  since: z.int().optional(),
});
type Placement = z.infer<typeof placementSchema>;

const machineSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  /** The secret that the wallet and the machine share. */
  key: bytes32Field,
  version: z.int(),
  agents: z.record(z.string(), placementSchema),
  /** For each agent that was taken off the machine, the public key that it had. The machine may have kept a copy. */
  released: z.record(z.string(), z.string()).optional(),
});
export type Machine = z.infer<typeof machineSchema>;

export class PairingError extends defineError("PairingError", "PAIRING_FAILED") {}

export const isReportCurrent = (report: MachineReport | undefined): boolean =>
  report !== undefined && Date.now() - report.at < 2.5 * REPORT_EVERY_MS;

/** Whether the machine has this key of an agent, or had it once. */
export const hasHeldKey = ({ agents, released }: Machine, name: string, publicKey: string): boolean =>
  agents[name]?.publicKey === publicKey || released?.[name] === publicKey;

type MachinesOptions = { network: Network; keyring(): Keyring; writer(): AgentListWriter };

/**
 * A wallet's paired machines. Their list is sealed to the wallet's seed, and it alone says who gets which key, so a
 * machine cannot ask for one. A new seed starts with no machines, because the old one may have leaked.
 */
export class Machines {
  constructor(readonly options: MachinesOptions) {}

  async list(): Promise<Machine[]> {
    return (await this.#list().read()).value ?? [];
  }

  reportOf({ key }: Machine) {
    return reportDocument(this.options.writer(), key);
  }

  async pair({ machine: name, secret, publicKey, expiresAt, replaces }: Invitation): Promise<void> {
    const { keyring, writer } = this.options;
    const refuse = (why: string) =>
      new PairingError(`This link ${why}. Run "up --pair" again for a new one.`);
    const answer = acceptanceDocument(writer(), secret);
    if ((await answer.read()).revision > 0) throw refuse("has been used already");
    if (Date.now() > expiresAt) throw refuse("has expired");
    const machine = { id: answer.id, name, key: randomSeed(), version: 0, agents: {} };
    // The machine cannot create a document. The key is saved before it is given out, so a closed tab loses nothing.
    await assignmentsDocument(writer(), machine.key).write(0, { version: 0, agents: [] });
    await this.reportOf(machine).write(0, { at: 0, version: 0, backends: [], agents: [] });
    await this.#list().update(async (all = []) => [...all.filter(({ id }) => id !== machine.id), machine]);
    const sender = keyPairFromSecret(hexToBytes(randomSeed()));
    const sealed = seal(machine.key, sharedKey(sender, publicKey));
    if (!(await answer.write(0, { wallet: keyring().wallet, publicKey: sender.publicKey, sealed }))) {
      await this.#list().update(async (all = []) => all.filter(({ key }) => key !== machine.key));
      throw refuse("has been used already");
    }
    const earlier = (await this.list()).find(({ key }) => keccak256(key) === replaces);
    if (earlier) await this.unpair(earlier);
  }

  /** Tells the machine to stop and to delete its keys. One that is not to be trusted may keep them. */
  async unpair({ id, key, version }: Machine): Promise<void> {
    const farewell = { version: nextVersion(version), unpaired: true, agents: [] };
    await assignmentsDocument(this.options.writer(), key).update(async () => farewell, {
      replacesAltered: true,
    });
    await this.#list().update(async (all = []) => all.filter((machine) => machine.id !== id));
  }

  /** Moves agents to one machine's back end, or with no `target` takes them off their machines. */
  async assign(names: string[], target: RunOn | undefined): Promise<void> {
    const since = await readHeadNumber(this.options.network);
    const placementOf = (name: string): Placement => {
      const identity = this.#identityOf(name);
      if (!identity?.privateKey)
        throw new PairingError(`${name} has no key of its own, so it cannot run on a machine.`);
      return { publicKey: identity.keys.publicKey, backend: target?.backend, since };
    };
    if (target && !(await this.list()).some(({ id }) => id === target.machine))
      throw new PairingError("That machine is no longer paired.");
    await this.#changeAgents(({ id, agents }) => {
      const others = Object.entries(agents).filter(([name]) => !names.includes(name));
      return Object.fromEntries([
        ...others,
        ...(id === target?.machine ? names.map((name) => [name, placementOf(name)]) : []),
      ]);
    });
  }

  /** After a rotation, gives each agent's new key to the machine that had one of the `retired` public keys. */
  handOver(retired: string[]): Promise<void> {
    return this.#changeAgents(({ agents }) =>
      Object.fromEntries(
        Object.entries(agents).map(([name, placement]) => {
          const current = retired.includes(placement.publicKey) ? this.#identityOf(name) : undefined;
          return [name, { ...placement, publicKey: current?.keys.publicKey ?? placement.publicKey }];
        }),
      ),
    );
  }

  /** Whether a key file from a machine's report has an agent's current secret keys, which this wallet never gave it. */
  isNewOwnAgent(machine: Machine, { ensName, x25519, privateKey }: KeyFile): boolean {
    const identity = this.#identityOf(ensName);
    if (!identity?.privateKey || hasHeldKey(machine, ensName, identity.keys.publicKey)) return false;
    return identity.privateKey === privateKey && sameJson(identity.keys, x25519);
  }

  /** Lists the agents of a machine's own file under that machine, so that it gets their next keys. */
  noteOwnAgents(machineId: string, reported: KeyFile[]): Promise<void> {
    return this.#changeAgents((machine) => {
      const own = reported.filter((file) => machine.id === machineId && this.isNewOwnAgent(machine, file));
      const noted = own.map(({ ensName, x25519: { publicKey } }) => [ensName, { publicKey }]);
      return { ...machine.agents, ...Object.fromEntries(noted) };
    });
  }

  /** Writes a machine's assignments from the list, unless they are up to date. */
  send({ key, version, agents }: Machine): Promise<void> {
    const assigned = (sent: Assignments | undefined) =>
      Object.entries(agents).map(([name, { publicKey, backend, since }]) => {
        const identity = this.#identityOf(name);
        // Another device may have sent a key that this one lacks, and the machine may not have read it yet.
        const keyFile =
          identity?.keys.publicKey === publicKey
            ? identityToKeyFile(identity)
            : sent?.agents.find((each) => each.keyFile?.x25519.publicKey === publicKey)?.keyFile;
        return { name, backend, since, keyFile };
      });
    return assignmentsDocument(this.options.writer(), key).update(
      async (sent) =>
        sent && (sent.unpaired || sent.version >= version) ? undefined : { version, agents: assigned(sent) },
      { replacesAltered: true },
    );
  }

  async #changeAgents(change: (machine: Machine) => Machine["agents"]): Promise<void> {
    let machines: Machine[] = [];
    await this.#list().update(async (all = []) => {
      machines = all.map((machine) => {
        const agents = change(machine);
        if (sameJson(agents, machine.agents)) return machine;
        const released = { ...machine.released };
        for (const [name, { publicKey }] of Object.entries(machine.agents))
          if (!agents[name]) released[name] = publicKey;
        return { ...machine, agents, released, version: nextVersion(machine.version) };
      });
      return sameJson(machines, all) ? undefined : machines;
    });
    await Promise.all(machines.map((machine) => this.send(machine)));
  }

  #identityOf(name: string) {
    return this.options.keyring().identities.find((identity) => identity.name === name);
  }

  #list() {
    const { keyring, writer } = this.options;
    return new SealedDocument(writer(), keyring().seed, "list of machines", z.array(machineSchema));
  }
}

/** The clock keeps versions rising even if the console is restored from a backup. */
const nextVersion = (version: number): number => Math.max(version + 1, Date.now());
