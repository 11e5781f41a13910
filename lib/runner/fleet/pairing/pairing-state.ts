import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { hexToBytes, keccak256 } from "viem";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { randomSeed } from "@/lib/client/identity/keyring";
import { HermesError } from "@/lib/protocol/errors";
import { bytes32Field } from "@/lib/protocol/fields";
import { keyPairSchema } from "@/lib/protocol/key-file";
import { keyPairFromSecret } from "@/lib/protocol/keys";
import { type Invitation, invitationSchema } from "@/lib/protocol/pairing";

export const INVITATION_MINUTES = 10;

const openInvitationSchema = z.object({ invitation: invitationSchema, keys: keyPairSchema });

const pairingSchema = z.looseObject({
  key: bytes32Field,
  /** The newest assignments that were taken. Older ones are a replay. */
  version: z.int(),
  agents: z.array(z.looseObject({ name: z.string(), backend: z.string(), since: z.int().optional() })),
});
export type Pairing = z.infer<typeof pairingSchema>;

/** A JSON file of secrets in a fleet's state folder. */
class SecretFile<T> {
  constructor(
    readonly path: string,
    readonly schema: z.ZodType<T>,
  ) {}

  read(): T | undefined {
    if (!existsSync(this.path)) return undefined;
    try {
      return this.schema.parse(JSON.parse(readFileSync(this.path, "utf8")));
    } catch (cause) {
      throw new HermesError("STATE_UNREADABLE", `${this.path} cannot be read. Delete it, and pair again.`, {
        cause,
      });
    }
  }

  write(value: T | undefined): void {
    if (value === undefined) rmSync(this.path, { force: true });
    else writeFileAtomic.sync(this.path, JSON.stringify(value), { mode: 0o600 });
  }
}

/** What a machine keeps about its pairing on one network. */
export function openPairingState(stateFolder: string, networkId: string) {
  const keysFolder = join(stateFolder, `paired.${networkId}`);
  return {
    /** A file of its own, so that `up --pair` can hand it to a fleet that is already running. */
    invitation: new SecretFile(join(stateFolder, `invitation.${networkId}.json`), openInvitationSchema),
    pairing: new SecretFile(join(stateFolder, `pairing.${networkId}.json`), pairingSchema),
    keyFileOf: (name: string) => join(keysFolder, `${name}.key.json`),
    makeKeysFolder: () => mkdirSync(keysFolder, { recursive: true, mode: 0o700 }),
  };
}

/** Replaces any earlier invitation. */
export function createInvitation(stateFolder: string, networkId: string): Invitation {
  const keys = keyPairFromSecret(hexToBytes(randomSeed()));
  const machine =
    hostname()
      .replace(/\.local$/, "")
      .slice(0, 100) || "A machine";
  const expiresAt = Date.now() + INVITATION_MINUTES * 60_000;
  const state = openPairingState(stateFolder, networkId);
  const earlier = state.pairing.read();
  const invitation = {
    ...{ machine, secret: randomSeed(), publicKey: keys.publicKey, expiresAt },
    ...(earlier && { replaces: keccak256(earlier.key) }),
  };
  state.invitation.write({ invitation, keys });
  return invitation;
}
