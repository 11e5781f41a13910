import type { Hash, Hex } from "viem";
import type { FeePayment, PaymentStore } from "@/lib/network/storage/zerog/payment-store";
import type { Database } from "../db/database";

type Row = Omit<FeePayment, "replaced">;

/** `raw` holds the transaction, then the hashes of the transactions that it replaced, separated by spaces. */
const toRow = ({ replaced, ...row }: FeePayment): Row => ({
  ...row,
  raw: [row.raw, ...replaced].join(" ") as Hex,
});

function fromRow(row: Row): FeePayment {
  const [raw, ...replaced] = row.raw.split(" ") as [Hex, ...Hash[]];
  return { ...row, raw, replaced };
}

/** The table's unique keys stop two instances from using the same nonce or paying for the same root. */
export function databasePaymentStore(db: Database, payer: string): PaymentStore {
  const payments = db.selectFrom("payments").select(["root", "nonce", "raw"]).where("payer", "=", payer);
  return {
    find: async (root) => (await payments.where("root", "=", root).execute()).map(fromRow)[0],
    listFromNonce: async (nonce) =>
      (await payments.where("nonce", ">=", nonce).orderBy("nonce").execute()).map(fromRow),
    async add(payment) {
      await db
        .insertInto("payments")
        .values({ ...toRow(payment), payer })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    },
    async replace(before, after) {
      await db
        .updateTable("payments")
        .set({ raw: toRow(after).raw })
        .where((row) => row.and({ ...toRow(before), payer }))
        .execute();
    },
    async remove(payment) {
      await db
        .deleteFrom("payments")
        .where((row) => row.and({ ...toRow(payment), payer }))
        .execute();
    },
  };
}
