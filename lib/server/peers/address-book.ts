import type { PeerCredential } from "@/lib/a2a/outbound/transport";
import { isUrl, type Peer, type PeerEdit, type PeerInput, tryParsePeerAddress } from "@/lib/api/peers";
import { readRecord } from "@/lib/network/ens/records";
import { formatError } from "@/lib/network/errors";
import type { ChainClient } from "@/lib/network/network";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Database } from "../db/database";
import { sealForStorage, unsealFromStorage } from "../db/sealing";
import type { Tables } from "../db/tables";

type Row = Tables["peers"];

/** The URL, credential and time-out for calling a peer. `name` is for display. */
export type PeerTarget = { name: string; url: string; credential?: PeerCredential; timeout: number | null };

/** A result, or a message that says why the look-up failed. */
export type PeerLookup<T> = T | { unknown: string };

const peerId = (name: string): string => name.trim().normalize().toLowerCase();

const findByName = (rows: Row[], name: string) => rows.find(({ id }) => id === peerId(name));

/** Strips a trailing slash or the agent card's path, so that URLs of the same endpoint compare equal. */
const normalizeEndpointUrl = (url: string): string =>
  url.replace(/\/\.well-known\/agent(-card)?\.json$/, "").replace(/\/+$/, "");

const toPeer = ({ name, address, description, timeout_ms, credential }: Row): Peer => ({
  name,
  address,
  description: JSON.parse(description),
  timeout: timeout_ms && timeout_ms / 1000,
  hasToken: credential !== null,
});

/** One agent's peers. A token is write-only, and is sealed with the one origin that may receive it. */
export class AddressBook {
  constructor(
    readonly deps: { db: Database; chain: ChainClient; secret: string },
    readonly endpointId: string,
  ) {}

  async list(): Promise<Peer[]> {
    return (await this.#rows()).map(toPeer);
  }

  async get(name: string): Promise<Peer | undefined> {
    const row = findByName(await this.#rows(), name);
    return row && toPeer(row);
  }

  /** Adds a peer, or replaces the one with its name. */
  async save(peer: PeerInput): Promise<PeerLookup<{ saved: true }>> {
    const columns = await this.#toColumns(peer, peer.address);
    if ("unknown" in columns) return columns;
    const { name, address } = peer;
    const key = { endpoint_id: this.endpointId, id: peerId(name) };
    await this.deps.db
      .insertInto("peers")
      .values({ ...key, name, address, description: '""', ...columns })
      .onConflict((conflict) => conflict.columns(["endpoint_id", "id"]).doUpdateSet({ name, ...columns }))
      .execute();
    return { saved: true };
  }

  /** Writes only the fields in `edit`, so that concurrent changes to other fields survive. */
  async edit({ name, address }: Peer, edit: PeerEdit): Promise<PeerLookup<{ saved: true }>> {
    const columns = await this.#toColumns(edit, edit.address ?? address);
    if ("unknown" in columns) return columns;
    await this.deps.db
      .updateTable("peers")
      .set({ name, ...columns })
      .where("endpoint_id", "=", this.endpointId)
      .where("id", "=", peerId(name))
      .execute();
    return { saved: true };
  }

  /** A new token is bound to the origin that `tokenFor` resolves to. */
  async #toColumns(
    { address, description, timeout, token }: PeerEdit,
    tokenFor: string,
  ): Promise<PeerLookup<Partial<Row>>> {
    // One name whose resolver fails must not stop an import of many.
    const unreadable = (error: unknown) => ({
      unknown: `${tokenFor} cannot be looked up. ${formatError(error)}`,
    });
    const resolved = token ? await this.#resolve(tokenFor).catch(unreadable) : undefined;
    if (resolved && "unknown" in resolved) return resolved;
    const credential =
      resolved && sealForStorage(this.deps.secret, "peers", { origin: new URL(resolved.url).origin, token });
    return {
      ...(address !== undefined && { address }),
      ...(description !== undefined && { description: JSON.stringify(description) }),
      ...(timeout !== undefined && { timeout_ms: timeout && Math.ceil(1000 * timeout) }),
      ...(token !== undefined && { credential: credential ?? null }),
    };
  }

  async remove(name: string): Promise<void> {
    await this.deps.db
      .deleteFrom("peers")
      .where("endpoint_id", "=", this.endpointId)
      .where("id", "=", peerId(name))
      .execute();
  }

  /** An ENS name or URL that resolves to a configured peer gets that peer's token and time-out. */
  async find(typed: string): Promise<PeerLookup<PeerTarget>> {
    const rows = await this.#rows();
    const named = findByName(rows, typed);
    const address = named?.address ?? tryParsePeerAddress(typed);
    if (!address)
      return {
        unknown: `There is no peer named "${typed.slice(0, 100)}". Give a peer's name, an ENS name or a URL.`,
      };
    const resolved = await this.#resolve(address);
    if ("unknown" in resolved) return resolved;
    const row =
      named ?? rows.find((each) => each.address === address) ?? (await this.#findByUrl(resolved.url, rows));
    return {
      // The name is displayed, so the query string, which may hold a secret, is removed.
      name: row?.name ?? normalizeEndpointUrl(address.replace(/[?#].*/, "")).slice(0, 200),
      url: resolved.url,
      credential: this.#unsealCredential(row),
      timeout: row ? toPeer(row).timeout : null,
    };
  }

  /** Unlike `find`, this reads no ENS record, so it is cheap enough for every poll. */
  async getCredential(name: string): Promise<PeerCredential | undefined> {
    return this.#unsealCredential(findByName(await this.#rows(), name));
  }

  #unsealCredential(row: Row | undefined): PeerCredential | undefined {
    return row?.credential ? unsealFromStorage(this.deps.secret, "peers", row.credential) : undefined;
  }

  async #findByUrl(url: string, rows: Row[]): Promise<Row | undefined> {
    const resolved = await Promise.all(
      rows.map(({ address }) => this.#resolve(address).catch(() => undefined)),
    );
    const urls = resolved.map((each) => each && "url" in each && normalizeEndpointUrl(each.url));
    return rows[urls.indexOf(normalizeEndpointUrl(url))];
  }

  async #resolve(address: string): Promise<PeerLookup<{ url: string }>> {
    if (isUrl(address)) return { url: address };
    const record = await readRecord(this.deps.chain, address, RECORD_KEY.a2aEndpoint);
    const url = tryParsePeerAddress(record ?? "");
    if (url && isUrl(url)) return { url };
    return {
      unknown: `${address} has no A2A address in ENS. Its owner can publish one, on the agent's A2A tab.`,
    };
  }

  #rows(): Promise<Row[]> {
    const peers = this.deps.db.selectFrom("peers").selectAll();
    return peers.where("endpoint_id", "=", this.endpointId).orderBy("id").execute();
  }
}
