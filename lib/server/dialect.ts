// Route handlers import this, so it must not import a driver: Next's build has no native addon.
import type { Database } from "./database";

/**
 * It is PostgreSQL, which other instances may be using at the same time. The adapter is told by a feature, since
 * `instanceof` does not work between the command's bundle and Next's.
 */
export const isShared = (db: Database): boolean => db.getExecutor().adapter.supportsTransactionalDdl;
