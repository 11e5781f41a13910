import type { Till } from "@/lib/network/zerog/till";
import type { Database } from "../database";

/** The table's keys are what keep two instances from using one nonce, or paying for one root. */
export function databaseTill(db: Database, payer: string): Till {
  const payments = db.selectFrom("payments").select(["root", "nonce", "raw"]).where("payer", "=", payer);
  return {
    find: (root) => payments.where("root", "=", root).executeTakeFirst(),
    from: (nonce) => payments.where("nonce", ">=", nonce).orderBy("nonce").execute(),
    async add(payment) {
      await db
        .insertInto("payments")
        .values({ ...payment, payer })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    },
    async remove({ raw, nonce }) {
      await db
        .deleteFrom("payments")
        .where("payer", "=", payer)
        .where("nonce", "=", nonce)
        .where("raw", "=", raw)
        .execute();
    },
  };
}
