const POOL_BYTES = 3072;
/** Nonces and ids. A key is longer, and never waits in the pool. */
const MAX_POOLED_BYTES = 24;

let pool = new Uint8Array();

/** Secure random bytes. Short runs come from a pool, because asking the system costs as much as encrypting a row. */
export function randomBytes(length: number): Uint8Array {
  if (length > MAX_POOLED_BYTES) return crypto.getRandomValues(new Uint8Array(length));
  if (pool.length < length) pool = crypto.getRandomValues(new Uint8Array(POOL_BYTES));
  const bytes = pool.slice(0, length);
  pool = pool.subarray(length);
  return bytes;
}
