// Route handlers import this file, so it must not import a driver: Next's build has no native addons.
import type { Database } from "./database";

/** Tests an adapter feature, because `instanceof` fails between the command's bundle and Next's. */
export const isPostgres = (db: Database): boolean => db.getExecutor().adapter.supportsTransactionalDdl;
