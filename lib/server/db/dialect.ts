// Route handlers import this file, so it must not import a driver: Next's build has no native addons.
import type { Kysely } from "kysely";

/** Tests an adapter feature, because `instanceof` fails between the command's bundle and Next's. */
export const isPostgres = <T>(db: Kysely<T>): boolean => db.getExecutor().adapter.supportsTransactionalDdl;
