import pLimit, { type LimitFunction } from "p-limit";
import {
  type Account,
  type Address,
  type Chain,
  type Client,
  createClient,
  custom,
  Eip1559FeesNotSupportedError,
  type FeeValuesEIP1559,
  type Hash,
  type Hex,
  type TransactionReceipt,
  type Transport,
} from "viem";
import {
  estimateFeesPerGas,
  estimateGas,
  getCapabilities,
  getChainId,
  getCode,
  sendCalls,
  sendTransaction,
  signMessage,
  waitForCallsStatus,
  waitForTransactionReceipt,
} from "viem/actions";
import { privateKeyToAccount } from "#key-account";
import type { SignText } from "@/lib/protocol/document";
import { defineError, InvalidInputError } from "@/lib/protocol/errors";
import { normalizeSignature } from "@/lib/protocol/keys";
import { hasCause } from "../errors";
import type { ChainClient } from "../network";
import { NO_DELAY, withRetry } from "../retry";

export type TxRequest = Partial<FeeValuesEIP1559> & {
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
  send(call: TxRequest): Promise<Hash>;
  /**
   * If the wallet can send several calls with one prompt (EIP-5792), returns a function that does so. That
   * function returns false, having sent nothing, if the wallet then refuses to batch.
   */
  getBatchSender(): Promise<((calls: TxRequest[]) => Promise<boolean>) | undefined>;
};

export class WrongChainError extends defineError("WrongChainError", "WRONG_CHAIN") {}

type Wallet = Client<Transport, Chain | undefined, Account>;

export function createKeySigner(chain: ChainClient, privateKey: Hex): Signer {
  const transport = custom(chain.client, { retryCount: 0 });
  return createWalletSigner(chain, createClient({ account: privateKeyToAccount(privateKey), transport }));
}

export function createWalletSigner(chain: ChainClient, wallet: Wallet): Signer {
  const { address, type } = wallet.account;
  const prompts = type === "json-rpc";
  // Without the id, viem would ask the node to fill in a transaction that is already complete.
  const target = { chain: chain.client.chain, ...(!prompts && { chainId: chain.config.chainId }) };
  return {
    address,
    prompts,
    signText: async (message) => normalizeSignature(await signMessage(wallet, { message })),
    async send(call) {
      const send = () => sendTransaction(wallet, { ...call, ...target });
      if (!prompts)
        return call.nonce === undefined ? withAccountLock(address, () => withFreshNonce(send)) : send();
      await assertSameChain(chain, wallet);
      return send();
    },
    async getBatchSender() {
      if (!prompts) return undefined;
      const { chainId } = chain.config;
      const status = (await getCapabilities(wallet, { chainId }).catch(() => undefined))?.atomic?.status;
      const batchKey = `${chainId} ${address} ${status}`;
      if ((status !== "supported" && status !== "ready") || refusedBatchKeys.has(batchKey)) return undefined;
      return async (calls) => {
        if (refusedBatchKeys.has(batchKey)) return false;
        await assertSameChain(chain, wallet);
        const sent = await sendCalls(wallet, { calls, chain: chain.client.chain, forceAtomic: true }).catch(
          (error: unknown) => {
            if (!hasCode(error, ...BATCH_REFUSAL_CODES)) throw error;
            if (!hasCode(error, BUNDLE_TOO_LARGE)) refusedBatchKeys.add(batchKey);
          },
        );
        if (sent) await waitForBatch(wallet, sent.id);
        return sent !== undefined;
      };
    },
  };
}

/** Estimates a call's gas and fees ahead, so that sending it takes a single request. */
export async function withGasAndFees(
  { client }: ChainClient,
  account: Address,
  call: TxRequest,
): Promise<TxRequest> {
  const [gas, fees] = await Promise.all([
    estimateGas(client, { ...call, account, prepare: false }),
    // On a chain from before EIP-1559, the signer asks for a gas price itself.
    estimateFeesPerGas(client).catch((error: unknown) => {
      if (!(error instanceof Eip1559FeesNotSupportedError)) throw error;
    }),
  ]);
  return { ...call, gas, ...fees };
}

/** Wallets that refused a batch, by chain, account and status, so that no user is asked to upgrade twice. */
const refusedBatchKeys = new Set<string>();

const BUNDLE_TOO_LARGE = 5740;
/**
 * Error codes that guarantee that no call was sent. From EIP-5792: upgrade declined, atomicity, chain or
 * capability unsupported, and too many calls. From EIP-1193 and JSON-RPC: unknown method.
 */
const BATCH_REFUSAL_CODES = [5750, 5760, 5710, 5700, BUNDLE_TOO_LARGE, 4200, -32601, -32004];

const hasCode = (error: unknown, ...codes: number[]): boolean =>
  hasCause(error, (cause) => codes.includes(Reflect.get(cause, "code")));

async function waitForBatch(wallet: Wallet, id: string): Promise<void> {
  const timeout = CONFIRMATION_TIMEOUT_MS;
  const { status } = await waitForCallsStatus(wallet, { id, pollingInterval: 500, timeout });
  if (status !== "success") throw new TransactionFailedError("The wallet's batch failed on the chain.");
}

// One transaction at a time for each account, or two would get the same nonce.
const accountLocks = new Map<Address, LimitFunction>();

export function withAccountLock<T>(address: Address, send: () => Promise<T>): Promise<T> {
  const lock = accountLocks.get(address) ?? pLimit(1);
  accountLocks.set(address, lock);
  return lock(send);
}

/** The node already has a mined or pending transaction with this nonce, possibly this same transaction. */
export const isNonceInUse = (error: unknown): boolean =>
  nodeErrorMatches(error, NONCE_TAKEN) || nodeErrorMatches(error, /already (known|imported)/i);

const NONCE_TAKEN = /nonce too low|replacement (transaction|fee)/i;

const nodeErrorMatches = (error: unknown, pattern: RegExp): boolean =>
  hasCause(error, (cause) => pattern.test(`${Reflect.get(cause, "details")}`));

/**
 * Another tab or process that holds the same key may take the nonce first. "Already known" is not retried:
 * the node has this transaction, and a new nonce would duplicate it.
 */
const withFreshNonce = (send: () => Promise<Hash>): Promise<Hash> =>
  withRetry(send, {
    backoff: NO_DELAY,
    retryCount: 9,
    shouldRetry: (error) => nodeErrorMatches(error, NONCE_TAKEN),
  });

async function assertSameChain({ config }: ChainClient, wallet: Wallet): Promise<void> {
  if ((await getChainId(wallet)) !== config.chainId) {
    throw new WrongChainError(`Your wallet is on another network. Switch it to ${config.name} to go on.`);
  }
  // Every development chain has the id 31337, so the id alone does not tell them apart.
  if (!(await getCode(wallet, { address: config.contracts.inbox }))) {
    const message = `Your wallet's chain ${config.chainId} is not this console's. Set its RPC URL to this console's /api/rpc.`;
    throw new InvalidInputError("INVALID_CONFIG", message);
  }
}

export const CONFIRMATION_TIMEOUT_MS = 180_000;

export class TransactionFailedError extends defineError("TransactionFailedError", "TRANSACTION_FAILED") {}

/** Waits for a transaction, or for its replacement if the user sped it up in the wallet. */
export async function waitForConfirmation({ client }: ChainClient, hash: Hash): Promise<TransactionReceipt> {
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

export const sendAndConfirm = async (
  chain: ChainClient,
  signer: Signer,
  call: TxRequest,
): Promise<TransactionReceipt> => waitForConfirmation(chain, await signer.send(call));
