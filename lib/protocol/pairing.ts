// How a wallet and a machine pair, and what they then tell each other. docs/protocol.md describes it.
import { sha256 } from "@noble/hashes/sha2.js";
import { base64urlnopad } from "@scure/base";
import * as z from "zod";
import { sealedSchema } from "./box";
import { canonicalJson } from "./canonical-json";
import { addressField, base64KeyField, bytes32Field, nameField } from "./fields";
import { keyFileSchema } from "./key-file";
import { fromUtf8, toUtf8 } from "./text";

const labelField = z.string().regex(/^\P{C}{1,100}$/u);

/** What a pairing link holds, in its fragment. */
export const invitationSchema = z.object({
  machine: labelField,
  secret: bytes32Field,
  /** Only the machine has the secret half, so a link that leaks later reveals nothing. */
  publicKey: base64KeyField,
  expiresAt: z.int(),
  /** The Keccak-256 of the machine's present pairing key, if it has one. That pairing ends. */
  replaces: bytes32Field.optional(),
});
export type Invitation = z.infer<typeof invitationSchema>;

/** The wallet's answer to an invitation. `sealed` is the pairing key, boxed from `publicKey` to the machine. */
export const acceptanceSchema = z.object({
  wallet: addressField,
  publicKey: base64KeyField,
  sealed: sealedSchema,
});

/** What the wallet wants the machine to run. The machine takes only a `version` above the last that it took. */
export const assignmentsSchema = z.object({
  version: z.int(),
  unpaired: z.boolean().optional(),
  agents: z.array(
    z.object({
      name: nameField,
      /** Missing for one of the machine's own agents, which is listed only to hand over a new key. */
      backend: labelField.optional(),
      /** The block after which its messages are answered. */
      since: z.int().min(0).optional(),
      keyFile: keyFileSchema.optional(),
    }),
  ),
});
export type Assignments = z.infer<typeof assignmentsSchema>;

/** What a machine offers and runs. It has the back ends' names, and no command line or secret of theirs. */
export const machineReportSchema = z.object({
  /** When it was written, or 0 once the machine has stopped. */
  at: z.int(),
  /** The version of the assignments that it has taken. */
  version: z.int(),
  backends: z.array(labelField),
  agents: z.array(
    z.object({
      name: nameField,
      backend: labelField,
      running: z.boolean(),
      /** Set for an agent of the machine's own file, so that the dashboard can show it. */
      keyFile: keyFileSchema.optional(),
    }),
  ),
});
export type MachineReport = z.infer<typeof machineReportSchema>;

/** A running machine writes its report again at least this often. */
export const REPORT_EVERY_MS = 120_000;

const FRAGMENT_PREFIX = "#pair=";

export const formatPairingLink = (consoleUrl: string, invitation: Invitation): string =>
  `${consoleUrl}/settings?tab=machines${FRAGMENT_PREFIX}${base64urlnopad.encode(toUtf8(JSON.stringify(invitation)))}`;

/** Returns `undefined` if the fragment is not that of a pairing link, and "damaged" if it cannot be read. */
export function parsePairingFragment(fragment: string): Invitation | "damaged" | undefined {
  if (!fragment.startsWith(FRAGMENT_PREFIX)) return undefined;
  try {
    return invitationSchema.parse(
      JSON.parse(fromUtf8(base64urlnopad.decode(fragment.slice(FRAGMENT_PREFIX.length)))),
    );
  } catch {
    return "damaged";
  }
}

/** The terminal and the dashboard both show it, so a user can tell that a link is from their own machine. */
export function pairingCode(invitation: Invitation): string {
  const number = new DataView(sha256(toUtf8(canonicalJson(invitation))).buffer).getUint32(0) % 1e8;
  return `${number}`.padStart(8, "0").replace(/^\d{4}/, "$& ");
}
