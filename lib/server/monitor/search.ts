import { type Expression, type SqlBool, sql } from "kysely";

/** Whether any of the columns has the typed text in it. Both databases fold the case of ASCII letters. */
export function containing(typed: string, columns: string[]): Expression<SqlBool> {
  const pattern = `%${typed.trim().replace(/\s+/g, " ").replace(/[!%_]/g, "!$&")}%`;
  const tests = columns.map((column) => sql`lower(${sql.ref(column)}) like lower(${pattern}) escape '!'`);
  return sql<SqlBool>`(${sql.join(tests, sql` or `)})`;
}

/** The newest `size` rows of several lists, and the cursor for those after them. Each list has up to one more. */
export function newestOf<T extends { id: string }>(lists: T[][], size: number): { rows: T[]; next?: string } {
  const all = lists.flat().sort((a, b) => (a.id < b.id ? 1 : -1));
  return { rows: all.slice(0, size), next: all.length > size ? all[size - 1]?.id : undefined };
}
