import { mkdirSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";
import type { Identity } from "@/lib/client/agent";
import { SENDER_LIMITS } from "@/lib/client/outbox/sender";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import { isSqliteCorrupt, openSharedFile } from "@/lib/client/store/sqlite-file";
import { SqliteStore } from "@/lib/client/store/sqlite-store";
import { formatError } from "@/lib/network/errors";
import { namehash } from "@/lib/protocol/namehash";

/** One connection per file, however many `Hermes` objects a program creates. */
const connections = new Map<string, ReturnType<typeof openSharedFile>>();

/**
 * The store that the command, the SDK and MCP share for an agent, in the user's data folder. It is not beside the
 * key file, which may be mounted read-only, or not be a file at all.
 */
export function openUserStore(networkId: string, identity: Identity): SqliteStore {
  const folder = join(envPaths("hermes-console", { suffix: "" }).data, networkId);
  const file = join(folder, `${namehash(identity.name).slice(2, 34)}.sqlite`);
  const warn = (problem: string) =>
    process.emitWarning(
      `${file} ${problem} Until then, sends cannot be resumed, and sends with an id are refused.`,
    );
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const connection = getOrCreate(connections, file, () => openSharedFile(file));
    return new SqliteStore(connection, identity, {
      shared: true,
      limits: { ...SENDER_LIMITS, "shown approvals": { rows: 1000, bytes: 2 ** 20 } },
      onWritable: (error) => error && warn(`cannot be written (${error.message}). Make room on its disk.`),
    });
  } catch (error) {
    const remedy = isSqliteCorrupt(error) ? "Restore a backup, or delete it." : "Make its folder writable.";
    warn(`cannot be opened (${formatError(error)}). ${remedy}`);
    return SqliteStore.inMemory(identity);
  }
}
