import pLimit, { type LimitFunction } from "p-limit";
import type { FeeValuesEIP1559 } from "viem";
import {
  type Account,
  type Address,
  type Chain,
  type Client,
  createClient,
  custom,
  type Hash,
  type Hex,
  type TransactionReceipt,
  type Transport,
} from "viem";
import { privateKeyToAccount } from "viem/accounts";
import {
  getCapabilities,
  getChainId,
  getCode,
  sendCalls,
  sendTransaction,
  signMessage,
  waitForCallsStatus,
  waitForTransactionReceipt,
} from "viem/actions";
import type { SignText } from "@/lib/protocol/document";
import { normalizeSignature } from "@/lib/protocol/keys";
import { hasCause } from "./errors";
import type { Ledger } from "./network";

export type Call = Partial<FeeValuesEIP1559> & {
  to: Address;
  data?: Hex;
  value?: bigint;
  gas?: bigint;
  /** A caller that sets the nonce must use `withAccountLock`, and handle nonce conflicts itself. */
  nonce?: number;
};

/** An account that can sign texts and send transactions: a key in memory, or a wallet. */
export type Signer = {
  address: Address;
  /** Whether each signature or transaction opens a wallet prompt. */
  prompts: boolean;
  signText: SignText;
  send(call: Call): Promise<Hash>;
  /**
   * If the wallet can send several calls with one prompt (EIP-5792), returns a function that does so. That
   * function returns false, having sent nothing, if the wallet then refuses to batch.
   */
  batcher(): Promise<((calls: Call[]) => Promise<boolean>) | undefined>;
};

export class WrongChainError extends Error {
  override name = "WrongChainError";
}

type Wallet = Client<Transport, Chain | undefined, Account>;

export function keySigner(ledger: Ledger, privateKey: Hex): Signer {
  const transport = custom(ledger.client, { retryCount: 0 });
  return walletSigner(ledger, createClient({ account: privateKeyToAccount(privateKey), transport }));
}

export function walletSigner(ledger: Ledger, wallet: Wallet): Signer {
  const { address, type } = wallet.account;
  const prompts = type === "json-rpc";
  return {
    address,
    prompts,
    signText: async (message) => normalizeSignature(await signMessage(wallet, { message })),
    async send(call) {
      const send = () => sendTransaction(wallet, { ...call, chain: ledger.client.chain });
      if (!prompts) return call.nonce === undefined ? inTurn(address, () => withFreshNonce(send)) : send();
      await assertSameChain(ledger, wallet);
      return send();
    },
    async batcher() {
      if (!prompts) return undefined;
      const { chainId } = ledger.facts;
      const status = (await getCapabilities(wallet, { chainId }).catch(() => undefined))?.atomic?.status;
      const offer = `${chainId} ${address} ${status}`;
      if ((status !== "supported" && status !== "ready") || failedOffers.has(offer)) return undefined;
      return async (calls) => {
        if (failedOffers.has(offer)) return false;
        try {
          await sendBatch(ledger, wallet, calls);
          return true;
        } catch (error) {
          if (!(error instanceof BatchRefusedError)) throw error;
          if (!hasCode(error, BUNDLE_TOO_LARGE)) failedOffers.add(offer);
          return false;
        }
      };
    },
  };
}

/** Wallets that refused a batch, by chain, account and status, so that no user is asked to upgrade twice. */
const failedOffers = new Set<string>();

const BUNDLE_TOO_LARGE = 5740;
/**
 * Error codes that guarantee that no call was sent. From EIP-5792: upgrade declined, atomicity, chain or
 * capability unsupported, and too many calls. From EIP-1193 and JSON-RPC: unknown method.
 */
const BATCH_REFUSALS = [5750, 5760, 5710, 5700, BUNDLE_TOO_LARGE, 4200, -32601, -32004];

const hasCode = (error: unknown, ...codes: number[]): boolean =>
  hasCause(error, (cause) => codes.includes(Reflect.get(cause, "code")));

class BatchRefusedError extends Error {}

async function sendBatch(ledger: Ledger, wallet: Wallet, calls: Call[]): Promise<void> {
  await assertSameChain(ledger, wallet);
  const { id } = await sendCalls(wallet, { calls, chain: ledger.client.chain, forceAtomic: true }).catch(
    (cause: unknown) => {
      throw hasCode(cause, ...BATCH_REFUSALS)
        ? new BatchRefusedError("The wallet refused to send the calls as a batch.", { cause })
        : cause;
    },
  );
  const { status } = await waitForCallsStatus(wallet, {
    id,
    pollingInterval: 500,
    timeout: CONFIRMATION_TIMEOUT_MS,
  });
  if (status !== "success") throw new TransactionFailedError("The wallet's batch failed on the chain.");
}

// One transaction at a time for each account, or two would get the same nonce.
const turns = new Map<Address, LimitFunction>();

export function inTurn<T>(address: Address, send: () => Promise<T>): Promise<T> {
  const turn = turns.get(address) ?? pLimit(1);
  turns.set(address, turn);
  return turn(send);
}

/** The node already has a mined or pending transaction with this nonce, possibly this same transaction. */
export const isNonceInUse = (error: unknown): boolean =>
  nodeSays(error, NONCE_TAKEN) || nodeSays(error, /already (known|imported)/i);

const NONCE_TAKEN = /nonce too low|replacement (transaction|fee)/i;

const nodeSays = (error: unknown, words: RegExp): boolean =>
  hasCause(error, (cause) => words.test(`${Reflect.get(cause, "details")}`));

const NONCE_ATTEMPTS = 10;

/** Another tab or process that holds the same key may take the nonce first. */
async function withFreshNonce(send: () => Promise<Hash>): Promise<Hash> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      // Do not retry on "already known": the node has this transaction, and a new nonce would duplicate it.
      const taken = nodeSays(error, NONCE_TAKEN);
      if (!taken || attempt === NONCE_ATTEMPTS) throw error;
    }
  }
}

async function assertSameChain({ facts }: Ledger, wallet: Wallet): Promise<void> {
  if ((await getChainId(wallet)) !== facts.chainId) {
    throw new WrongChainError(`Your wallet is on another network. Switch it to ${facts.name} to go on.`);
  }
  // Every development chain has the id 31337, so the id alone does not tell them apart.
  if (!(await getCode(wallet, { address: facts.contracts.inbox }))) {
    throw new Error(
      `Your wallet's chain ${facts.chainId} is not this console's. Set its RPC URL to this console's /api/rpc.`,
    );
  }
}

export const CONFIRMATION_TIMEOUT_MS = 180_000;

export class TransactionFailedError extends Error {
  override name = "TransactionFailedError";
}

/** Waits for a transaction, or for its replacement if the user sped it up in the wallet. */
export async function confirm({ client }: Ledger, hash: Hash): Promise<TransactionReceipt> {
  let cancelled = false;
  const receipt = await waitForTransactionReceipt(client, {
    hash,
    timeout: CONFIRMATION_TIMEOUT_MS,
    onReplaced: ({ reason }) => {
      cancelled = reason !== "repriced";
    },
  });
  if (cancelled) throw new TransactionFailedError("The transaction was cancelled in the wallet.");
  if (receipt.status !== "success") throw new TransactionFailedError("The transaction failed on the chain.");
  return receipt;
}

export const transact = async (ledger: Ledger, signer: Signer, call: Call): Promise<TransactionReceipt> =>
  confirm(ledger, await signer.send(call));
