import { type Expression, type SqlBool, sql } from "kysely";
import type { Database } from "../db/database";
import { toSearchGrams } from "./grams";
import { hasGrams, hasManyMatches } from "./store";

/** A shorter term matches only a whole id. Otherwise "cafe" and "2024" would match ids by chance. */
const MIN_PARTIAL_ID_LENGTH = 6;

export const sqlContains = (haystack: Expression<unknown>, needle: string): Expression<SqlBool> =>
  sql`${haystack} like ${`%${needle.replace(/[!%_]/g, "!$&")}%`} escape '!'`;

/** Two conditions on `tasks` that find the same tasks, at different costs. */
export type TextMatch = {
  /** Uses the index. Its cost grows with the number of matching tasks. */
  byIndex: Expression<SqlBool>;
  /** Reads the text of each task visited, so it suits a query that reaches its limit early. */
  byScan: Expression<SqlBool>;
  /** Whether the index has at least this many candidates. */
  isCommon(count: number): Promise<boolean>;
};

/** Matches the tasks whose indexed text contains all of the folded terms. */
export function matchText(db: Database, terms: string[]): TextMatch {
  const grams = toSearchGrams(terms.join(" "));
  const tests = terms.map((term) => {
    const id = term.length < MIN_PARTIAL_ID_LENGTH ? ` ${term} ` : term;
    return sql`(${sqlContains(sql.ref("text"), term)} or ${sqlContains(sql.ref("ids"), id)})`;
  });
  const hasTerms = sql.join(tests, sql` and `);
  return {
    byIndex: sql`tasks.id in (select task_id from task_texts where ${hasGrams(db, grams)} and ${hasTerms})`,
    byScan: sql`(select ${hasTerms} from task_texts where task_id = tasks.id)`,
    isCommon: (count) => hasManyMatches(db, grams, count),
  };
}
