import { createHash, randomBytes } from "node:crypto";
import { v7 as uuid } from "uuid";
import { isLocalCaller, LOCAL_CALLER, type NewToken, type TokenInfo, tokenSuffix } from "@/lib/a2a/endpoint";
import { batchedRead } from "../db/batched-read";
import type { Database } from "../db/database";
import { preparedListQuery } from "../db/prepared";
import type { Tables } from "../db/tables";
import { foldText } from "../search/fold";
import { selectOwnedTasks, type TaskScope } from "../tasks/task";

export const MAX_TOKENS = 100;

/** The caller id of whoever uses `A2A_AUTH_TOKEN`. */
export const SETTINGS_TOKEN_CALLER = "A2A_AUTH_TOKEN";

export type TokenRow = Tables["tokens"];

/** A token has 256 random bits, so a plain hash of it cannot be reversed. */
export const hashToken = (token: string): string => createHash("sha256").update(token).digest("hex");

const selectTokens = preparedListQuery((db, endpointIds: string[]) =>
  db.selectFrom("tokens").selectAll().where("endpoint_id", "in", endpointIds),
);
const readTokensOf = batchedRead(selectTokens, (row) => row.endpoint_id);

/** Includes the revoked ones. */
export const readAllTokens = async (db: Database, ...endpointIds: string[]): Promise<TokenRow[]> =>
  (await Promise.all(endpointIds.map((id) => readTokensOf(db, id)))).flat();

export const isTokenActive = ({ revoked_at }: TokenRow): boolean => revoked_at === null;

export const readActiveTokens = async (db: Database, endpointId: string): Promise<TokenRow[]> =>
  (await readAllTokens(db, endpointId)).filter(isTokenActive);

export const toTokenInfo = ({ id, label, created_at, reply_window_ms, trusted }: TokenRow): TokenInfo => ({
  id,
  label,
  createdAt: created_at,
  replyWindow: reply_window_ms && reply_window_ms / 1000,
  trusted: trusted === 1,
});

export async function createToken(
  db: Database,
  endpointId: string,
  { label, replyWindow, trusted = false }: NewToken,
): Promise<TokenInfo & { token: string }> {
  const token = `hct_${randomBytes(32).toString("base64url")}`;
  const row = {
    id: uuid(),
    endpoint_id: endpointId,
    label,
    hash: hashToken(token),
    reply_window_ms: replyWindow === undefined ? null : Math.ceil(1000 * replyWindow),
    created_at: Date.now(),
    revoked_at: null,
    trusted: Number(trusted),
  };
  await db.insertInto("tokens").values(row).execute();
  return { ...toTokenInfo(row), token };
}

/** Keeps the row, to label the token's tasks. Deletes their webhooks, so the caller gets nothing more. */
export async function revokeToken(db: Database, { id, endpoint_id }: TokenRow): Promise<void> {
  await db.updateTable("tokens").set({ revoked_at: Date.now() }).where("id", "=", id).execute();
  const tasks = selectOwnedTasks(db, { endpointId: endpoint_id, caller: id }).select("id");
  await db.deleteFrom("webhooks").where("task_id", "in", tasks).execute();
}

export const isTokenRevoked = async (db: Database, { endpointId, caller }: TaskScope): Promise<boolean> =>
  (await readTokensOf(db, endpointId)).some((token) => token.id === caller && !isTokenActive(token));

/** `local`, plus a few characters of the hash that distinguishes local senders. */
export const localCallerLabel = (caller: string): string => caller.slice(0, LOCAL_CALLER.length + 5);

/** The labels of actors without a token. A user may give a token one of these labels too. */
const RESERVED_LABEL = /^(?:local(?: [\da-f]{4})?|operator|runner|unknown|a2a_auth_token)$/;

/** Maps token ids to labels. A duplicate or reserved label gets part of the id appended. */
export function tokenLabels(tokens: TokenRow[]): Map<string, string> {
  const keyOf = ({ endpoint_id, label }: TokenRow) => `${endpoint_id} ${foldText(label)}`;
  const uses = new Map<string, number>();
  for (const token of tokens) uses.set(keyOf(token), (uses.get(keyOf(token)) ?? 0) + 1);
  return new Map(
    tokens.map((token) => {
      const isUnambiguous = uses.get(keyOf(token)) === 1 && !RESERVED_LABEL.test(foldText(token.label));
      return [token.id, isUnambiguous ? token.label : `${token.label} ${tokenSuffix(token.id)}`];
    }),
  );
}

/** Returns a function that maps a caller id to its display name. */
export async function loadCallerLabels(
  db: Database,
  endpointIds: string[],
): Promise<(caller: string) => string> {
  const labels = tokenLabels(await readAllTokens(db, ...endpointIds));
  return (caller: string): string =>
    labels.get(caller) ?? (isLocalCaller(caller) ? localCallerLabel(caller) : caller);
}
