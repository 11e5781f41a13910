// What an owner decides about a turn. It is signed by the agent's key, and sealed so that the console cannot read it.
import { type Hex, isAddressEqual, keccak256, recoverMessageAddress } from "viem";
import * as z from "zod";
import type { SealedText } from "@/lib/protocol/box";
import { toUtf8 } from "@/lib/protocol/text";
import type { Agent, Identity } from "../agent";
import { sealValue, unsealValue } from "../store/sealed-store";
import type { Approval } from "./turn";

const VALID_FOR_MS = 86_400_000;

const decisionSchema = z.object({
  action: z.enum(["stop", "approve", "deny", "retry"]),
  turn: z.string(),
  /** From `digestOf`, for `approve` and `deny`. */
  approval: z.string().optional(),
  at: z.number(),
});
export type Decision = z.infer<typeof decisionSchema>;

const signedSchema = decisionSchema.extend({ sig: z.templateLiteral(["0x", z.string()]) });

/** An approval's id is random, so a decision fits one pause, even if the same action comes again. */
export const digestOf = ({ id, title, text }: Approval): Hex =>
  keccak256(toUtf8(JSON.stringify([id, title, text])));

const formatForSigning = (agent: string, { action, turn, approval = "none", at }: Decision): string =>
  `Hermes decision\n\nAgent: ${agent}\nDecision: ${action}\nTurn: ${turn}\nAction: ${approval}\nTime: ${at}`;

export async function sealDecision({ identity, signer }: Agent, decision: Decision): Promise<SealedText> {
  const sig = await signer.signText(formatForSigning(identity.name, decision));
  return sealValue(identity, { ...decision, sig });
}

/** Returns `undefined` unless the agent's current key signed it, and lately. */
export async function openDecision(identity: Identity, sealed: SealedText): Promise<Decision | undefined> {
  const { data } = signedSchema.safeParse(unsealValue(identity, sealed));
  if (!data || Math.abs(Date.now() - data.at) > VALID_FOR_MS) return undefined;
  const { sig: signature, ...decision } = data;
  const message = formatForSigning(identity.name, decision);
  const signer = await recoverMessageAddress({ message, signature }).catch(() => undefined);
  return signer && isAddressEqual(signer, identity.address) ? decision : undefined;
}
