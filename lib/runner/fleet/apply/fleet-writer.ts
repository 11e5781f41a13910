import type { ConsoleConnection } from "@/lib/client/chain/connection";
import type { WriterAccount } from "@/lib/client/records/account";
import type { RecordWarning } from "@/lib/client/records/warning";
import type { RecordWrite } from "@/lib/client/records/writes";
import { readOwner, sameAddress } from "@/lib/network/ens/names";
import type { Signer } from "@/lib/network/rpc/signer";
import { KeyError } from "@/lib/protocol/errors";
import { splitName } from "@/lib/protocol/names";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { openKeystore } from "@/lib/sdk/keystore";
import { openKeyFileClient } from "@/lib/sdk/open-client";
import { hasKeyFile } from "../../create-agent";
import type { FleetAgent } from "../file/read-fleet";

/** Signs a fleet's record writes, each with whichever of its keys owns the name. */
export class FleetWriter {
  readonly #clients = new Map<string, AgentClient>();

  constructor(
    readonly connection: ConsoleConnection,
    /** The account in `HERMES_OWNER_KEY`. */
    readonly owner: Signer | undefined,
    readonly onWarning: (warning: RecordWarning) => void,
  ) {}

  /** Returns `undefined` for an agent that has no key file yet. */
  async open({ name, keyFile }: FleetAgent): Promise<AgentClient | undefined> {
    if (!hasKeyFile(keyFile)) return undefined;
    const client = await openKeyFileClient(this.connection, openKeystore(keyFile));
    const { name: holder } = client.agent.identity;
    if (holder !== name) throw new KeyError("BAD_KEY_FILE", `${keyFile} is the key file of ${holder}.`);
    this.#clients.set(name, client);
    return client;
  }

  clientOf(name: string): AgentClient | undefined {
    return this.#clients.get(name);
  }

  /** The fleet's account that owns the name or, if it is free, its parent. */
  async ownerOf(name: string): Promise<Signer | undefined> {
    const { network } = this.connection;
    const address = (await readOwner(network, name)) ?? (await readOwner(network, splitName(name).parent));
    const signers = [...this.#clients.values()].map(({ agent }) => agent.signer);
    return signers.find((signer) => address && sameAddress(signer.address, address)) ?? this.owner;
  }

  /** Publishes through the agent's record queue, as the SDK and the dashboard do. */
  async publish(name: string, write: RecordWrite & { agent: string }): Promise<void> {
    const { identity, signer, records } = this.clientOf(write.agent)?.agent ?? {};
    if (!identity || !signer || !records) throw new Error(`${write.agent} could not be set up.`);
    const account: WriterAccount = {
      link: this.connection,
      wallet: (await this.ownerOf(name)) ?? signer,
      identities: () => [identity],
      signerOf: () => signer,
      saveIdentities() {},
    };
    const outcome = await (await records.add(write, { account })).ended;
    if ("error" in outcome) throw outcome.error;
    for (const warning of outcome.warnings) this.onWarning(warning);
  }
}
