import type { Credential } from "@/lib/a2a/calling/transport";
import { isUrl, type Peer, type PeerEdit, type PeerInput, tryParseAddress } from "@/lib/a2a/model/peers";
import { readRecord } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import type { Ledger } from "@/lib/network/network";
import { RECORD } from "@/lib/protocol/records";
import type { Database } from "../database";
import { seal, unseal } from "../sealing";
import type { Tables } from "../tables";

type Row = Tables["peers"];

/** The URL, credential and time-out for calling a peer. `name` is for display. */
export type Target = { name: string; url: string; credential?: Credential; timeout: number | null };

/** A result, or a message that says why the look-up failed. */
export type Found<T> = T | { unknown: string };

const idOf = (name: string): string => name.trim().normalize().toLowerCase();

/** Strips a trailing slash or the agent card's path, so that URLs of the same endpoint compare equal. */
const placeOf = (url: string): string =>
  url.replace(/\/\.well-known\/agent(-card)?\.json$/, "").replace(/\/+$/, "");

const peerOf = ({ name, address, description, timeout_ms, credential }: Row): Peer => ({
  name,
  address,
  description: JSON.parse(description),
  timeout: timeout_ms && timeout_ms / 1000,
  hasToken: credential !== null,
});

/** One agent's peers. A token is write-only, and is sealed with the one origin that may receive it. */
export class AddressBook {
  constructor(
    readonly from: { db: Database; ledger: Ledger; secret: string },
    readonly endpointId: string,
  ) {}

  async list(): Promise<Peer[]> {
    return (await this.#rows()).map(peerOf);
  }

  async get(name: string): Promise<Peer | undefined> {
    const row = (await this.#rows()).find(({ id }) => id === idOf(name));
    return row && peerOf(row);
  }

  /** Adds a peer, or replaces the one with its name. */
  async save(peer: PeerInput): Promise<Found<{ saved: true }>> {
    const columns = await this.#columnsOf(peer, peer.address);
    if ("unknown" in columns) return columns;
    const { name, address } = peer;
    await this.from.db
      .insertInto("peers")
      .values({ endpoint_id: this.endpointId, id: idOf(name), name, address, description: '""', ...columns })
      .onConflict((conflict) => conflict.columns(["endpoint_id", "id"]).doUpdateSet({ name, ...columns }))
      .execute();
    return { saved: true };
  }

  /** Writes only the fields in `edit`, so that concurrent changes to other fields survive. */
  async edit({ name, address }: Peer, edit: PeerEdit): Promise<Found<{ saved: true }>> {
    const columns = await this.#columnsOf(edit, edit.address ?? address);
    if ("unknown" in columns) return columns;
    await this.from.db
      .updateTable("peers")
      .set({ name, ...columns })
      .where("endpoint_id", "=", this.endpointId)
      .where("id", "=", idOf(name))
      .execute();
    return { saved: true };
  }

  /** A new token is bound to the origin that `tokenFor` resolves to. */
  async #columnsOf(
    { address, description, timeout, token }: PeerEdit,
    tokenFor: string,
  ): Promise<Found<Partial<Row>>> {
    // One name whose resolver fails must not stop an import of many.
    const unreadable = (error: unknown) => ({
      unknown: `${tokenFor} cannot be looked up. ${explain(error)}`,
    });
    const place = token ? await this.#resolve(tokenFor).catch(unreadable) : undefined;
    if (place && "unknown" in place) return place;
    const credential = place && seal(this.from.secret, "peers", { origin: new URL(place.url).origin, token });
    return {
      ...(address !== undefined && { address }),
      ...(description !== undefined && { description: JSON.stringify(description) }),
      ...(timeout !== undefined && { timeout_ms: timeout && Math.ceil(1000 * timeout) }),
      ...(token !== undefined && { credential: credential ?? null }),
    };
  }

  async remove(name: string): Promise<void> {
    await this.from.db
      .deleteFrom("peers")
      .where("endpoint_id", "=", this.endpointId)
      .where("id", "=", idOf(name))
      .execute();
  }

  /** An ENS name or URL that resolves to a configured peer gets that peer's token and time-out. */
  async find(typed: string): Promise<Found<Target>> {
    const rows = await this.#rows();
    const named = rows.find(({ id }) => id === idOf(typed));
    const address = named?.address ?? tryParseAddress(typed);
    if (!address)
      return {
        unknown: `There is no peer named "${typed.slice(0, 100)}". Give a peer's name, an ENS name or a URL.`,
      };
    const place = await this.#resolve(address);
    if ("unknown" in place) return place;
    const row = named ?? rows.find((each) => each.address === address) ?? (await this.#at(place.url, rows));
    return {
      // The name is displayed, so the query string, which may hold a secret, is removed.
      name: row?.name ?? placeOf(address.replace(/[?#].*/, "")).slice(0, 200),
      url: place.url,
      credential: this.#credentialIn(row),
      timeout: row ? peerOf(row).timeout : null,
    };
  }

  /** Unlike `find`, this reads no ENS record, so it is cheap enough for every poll. */
  async credentialOf(name: string): Promise<Credential | undefined> {
    return this.#credentialIn((await this.#rows()).find(({ id }) => id === idOf(name)));
  }

  #credentialIn(row: Row | undefined): Credential | undefined {
    return row?.credential ? unseal(this.from.secret, "peers", row.credential) : undefined;
  }

  async #at(url: string, rows: Row[]): Promise<Row | undefined> {
    const places = await Promise.all(rows.map(({ address }) => this.#resolve(address).catch(() => ({}))));
    return rows[places.findIndex((place) => "url" in place && placeOf(`${place.url}`) === placeOf(url))];
  }

  async #resolve(address: string): Promise<Found<{ url: string }>> {
    if (isUrl(address)) return { url: address };
    const url = tryParseAddress((await readRecord(this.from.ledger, address, RECORD.a2aEndpoint)) ?? "");
    return url && isUrl(url)
      ? { url }
      : {
          unknown: `${address} has no A2A address in ENS. Its owner can publish one, on the agent's A2A tab.`,
        };
  }

  #rows(): Promise<Row[]> {
    return this.from.db
      .selectFrom("peers")
      .selectAll()
      .where("endpoint_id", "=", this.endpointId)
      .orderBy("id")
      .execute();
  }
}
