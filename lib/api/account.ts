import { type Hex, isHex } from "viem";
import * as z from "zod";
import { sealedSchema } from "@/lib/protocol/box";
import { bytes32Field, nameField } from "@/lib/protocol/fields";
import { agentRoute, route } from "./route";

const sessionStateSchema = z.object({
  token: z.string(),
  addresses: z.array(z.string()),
  expiresAt: z.number(),
});
export type ConsoleSessionState = z.infer<typeof sessionStateSchema>;

export const sessionApi = {
  nonce: route("POST", "/api/session/nonce", { response: z.object({ nonce: z.string() }), fastPath: true }),
  signIn: route("POST", "/api/session", {
    // A contract account's signature can have any length.
    body: z.object({ message: z.string().max(2000), signature: z.custom<Hex>(isHex, "expected hex") }),
    response: sessionStateSchema,
    fastPath: true,
  }),
  signOut: route("DELETE", "/api/session", { response: z.object({}) }),
};

const revisionField = z.int().min(0);

/** Revision 0 means that nothing is saved. */
const sealedRevisionSchema = z.object({ revision: revisionField, sealed: sealedSchema.nullable() });
export type SealedRevision = z.infer<typeof sealedRevisionSchema>;

/** A write is a compare-and-swap on `revision`, and `saved` is false on a conflict. */
const savedSchema = z.object({ saved: z.boolean() });

export const settingsApi = {
  read: agentRoute("GET", "settings", { response: sealedRevisionSchema, fastPath: true }),
  write: agentRoute("PUT", "settings", {
    body: z.object({ revision: revisionField, sealed: sealedSchema }),
    response: savedSchema,
  }),
};

const MAX_LIST_CIPHERTEXT_LENGTH = 512 * 1024;

/** A list's id is the hash of its write token. */
const listParams = z.object({ id: bytes32Field });

export const agentListApi = {
  read: route("GET", "/api/agent-lists/[id]", { params: listParams, response: sealedRevisionSchema }),
  write: route("PUT", "/api/agent-lists/[id]", {
    params: listParams,
    body: z.object({
      token: bytes32Field,
      revision: revisionField,
      sealed: sealedSchema.extend({ ciphertext: z.string().max(MAX_LIST_CIPHERTEXT_LENGTH) }).nullable(),
      agent: nameField.optional(),
    }),
    response: savedSchema,
  }),
};
