import type { Migration } from "kysely";

export const messaging: Migration = {
  async up({ schema }) {
    await schema
      .createTable("blobs")
      .addColumn("root", "text", (column) => column.primaryKey())
      .addColumn("size", "integer", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("bytes", "bytea", (column) => column.notNull())
      .execute();
    await schema
      .createTable("sign_in_nonces")
      .addColumn("nonce", "text", (column) => column.primaryKey())
      .addColumn("expires_at", "bigint", (column) => column.notNull())
      .execute();
    await schema
      .createTable("session_addresses")
      .addColumn("session", "text", (column) => column.notNull())
      .addColumn("address", "text", (column) => column.notNull())
      .addColumn("expires_at", "bigint", (column) => column.notNull())
      .addPrimaryKeyConstraint("session_addresses_key", ["session", "address"])
      .execute();
    await schema
      .createTable("agent_settings")
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("revision", "integer", (column) => column.notNull())
      .addColumn("nonce", "text", (column) => column.notNull())
      .addColumn("ciphertext", "text", (column) => column.notNull())
      .execute();
  },
};
