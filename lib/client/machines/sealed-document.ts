import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, type Hex, hexToBytes, keccak256 } from "viem";
import type * as z from "zod";
import { agentListApi } from "@/lib/api/account";
import { anonymousClient } from "@/lib/api/client";
import { TransientError } from "@/lib/network/errors";
import { NO_DELAY, retryUntil } from "@/lib/network/retry";
import { seal, unseal } from "@/lib/protocol/box";
import { UnreadableDocumentError } from "@/lib/protocol/errors";
import { acceptanceSchema, assignmentsSchema, machineReportSchema } from "@/lib/protocol/pairing";
import { toUtf8 } from "@/lib/protocol/text";
import { type AgentListWriter, saveSealedRevision } from "../identity/agent-list-remote";

const WRITE_RETRIES = { backoff: NO_DELAY, retryCount: 9 };

/** Only a client with an agent to sign in as can create a document. Any holder of its secret can change one. */
export type DocumentConsole = Pick<AgentListWriter, "url"> | AgentListWriter;

/** A small document that the console stores and cannot read. Its id, key and write token come from one secret. */
export class SealedDocument<Schema extends z.ZodType> {
  readonly id: Hex;
  readonly #token: Hex;
  readonly #key: Uint8Array;

  /** Each `purpose` has its own key, so the console cannot pass one document off as another. */
  constructor(
    readonly store: DocumentConsole,
    secret: Hex,
    readonly purpose: string,
    readonly schema: Schema,
  ) {
    const derive = (part: string) =>
      hkdf(sha256, hexToBytes(secret), toUtf8("hermes-console/pairing/v1"), toUtf8(`${purpose} ${part}`), 32);
    this.#token = bytesToHex(derive("token"));
    this.#key = derive("key");
    this.id = keccak256(this.#token);
  }

  /** Revision 0 means that there is none. It rejects if the document was altered. */
  async read(): Promise<{ revision: number; value?: z.output<Schema> }> {
    const { revision, sealed } = await anonymousClient(this.store.url)(agentListApi.read, { id: this.id });
    if (!sealed) return { revision };
    const text = unseal(sealed, [this.#key]);
    const value = text === undefined ? undefined : this.schema.safeParse(JSON.parse(text)).data;
    if (value !== undefined) return { revision, value };
    throw new UnreadableDocumentError(
      `The console's copy of the ${this.purpose} has been altered, and is ignored.`,
    );
  }

  /** Compare-and-swap: returns `false` if the document has changed since `revision`. */
  write(revision: number, value: z.output<Schema>): Promise<boolean> {
    return saveSealedRevision(this.store, this.#token, revision, seal(JSON.stringify(value), this.#key));
  }

  /** `change` may run more than once. If it returns `undefined`, nothing is written. */
  async update(
    change: (value: z.output<Schema> | undefined) => Promise<z.output<Schema> | undefined>,
    { replacesAltered = false } = {},
  ): Promise<void> {
    const attempt = async () => {
      const { revision, value } = await this.read().catch(async (error: unknown) => {
        if (!(replacesAltered && error instanceof UnreadableDocumentError)) throw error;
        const stored = await anonymousClient(this.store.url)(agentListApi.read, { id: this.id });
        return { revision: stored.revision, value: undefined };
      });
      const next = await change(value);
      return next === undefined || this.write(revision, next);
    };
    if (!(await retryUntil(attempt, WRITE_RETRIES)))
      throw new TransientError(`The ${this.purpose} keeps changing elsewhere. Try again.`);
  }
}

export const acceptanceDocument = (store: DocumentConsole, invitationSecret: Hex) =>
  new SealedDocument(store, invitationSecret, "answer to the pairing link", acceptanceSchema);

export const assignmentsDocument = (store: DocumentConsole, pairingKey: Hex) =>
  new SealedDocument(store, pairingKey, "list of assignments", assignmentsSchema);

export const reportDocument = (store: DocumentConsole, pairingKey: Hex) =>
  new SealedDocument(store, pairingKey, "machine report", machineReportSchema);
