import type { EgressPolicy } from "@/lib/a2a/guards/egress";
import type { HomeChannel, HomeChannelView } from "@/lib/api/home-channel";
import type { ChatApiUrls } from "../config/home-channel";
import type { Database } from "../db/database";
import { sealForStorage, unsealFromStorage } from "../db/sealing";
import type { Tables } from "../db/tables";
import { inTransaction } from "../db/transaction";
import { postToChat } from "./chat-apis";

type Agent = { id: string; name: string };

type HomeChannelsOptions = {
  db: Database;
  secret: string;
  apis: ChatApiUrls;
  egress: EgressPolicy;
  /** The default agent's channel, if environment variables set one. The API cannot change it. */
  fixed?: { agent: string; channel: HomeChannel };
};

/** Stores each agent's home channel and its last error, and posts messages to it. */
export class HomeChannels {
  constructor(readonly options: HomeChannelsOptions) {}

  async read({ id, name }: Agent): Promise<Omit<HomeChannelView, "channel"> & { channel?: HomeChannel }> {
    const { db, fixed } = this.options;
    const query = db.selectFrom("home_channels").selectAll().where("endpoint_id", "=", id);
    const row = await query.executeTakeFirst();
    const error = row?.error ?? null;
    if (fixed?.agent === name) return { channel: fixed.channel, fixed: true, error };
    return { channel: this.#unseal(row?.sealed), fixed: false, error };
  }

  /** Replaces the channel in one transaction, so that concurrent edits all take effect. */
  update(
    { id }: Agent,
    next: (before?: HomeChannel) => HomeChannel | undefined,
  ): Promise<{ before?: HomeChannel; after?: HomeChannel }> {
    const { db, secret } = this.options;
    return inTransaction(db, async (transaction) => {
      // This write locks the row until the commit.
      const { sealed } = await upsertRow(transaction, id, { error: null });
      const before = this.#unseal(sealed);
      const after = next(before);
      const resealed = after ? sealForStorage(secret, "home channels", after) : null;
      await upsertRow(transaction, id, { sealed: resealed });
      return { before, after };
    });
  }

  /** Sends one message and returns the failure, if any. It does nothing if the agent has no channel. */
  async send(agent: Agent, text: string, post: { id: string; signal: AbortSignal }) {
    const { channel, fixed, error } = await this.read(agent);
    if (!channel) return undefined;
    const { db, apis } = this.options;
    const egress = fixed ? { allowPrivate: true } : this.options.egress;
    const failure = await postToChat(channel, text, { ...post, apis, egress });
    if (failure || error) await upsertRow(db, agent.id, { error: failure?.error ?? null });
    return failure;
  }

  #unseal(sealed?: string | null): HomeChannel | undefined {
    return sealed ? unsealFromStorage(this.options.secret, "home channels", sealed) : undefined;
  }
}

const upsertRow = (db: Database, endpoint_id: string, fields: Partial<Tables["home_channels"]>) =>
  db
    .insertInto("home_channels")
    .values({ endpoint_id, ...fields })
    .onConflict((conflict) => conflict.column("endpoint_id").doUpdateSet(fields))
    .returning("sealed")
    .executeTakeFirstOrThrow();
