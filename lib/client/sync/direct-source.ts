import { concatHex, keccak256 } from "viem";
import { assertAddressedTo, assertDirectSender } from "@/lib/protocol/direct-message";
import { namehash } from "@/lib/protocol/namehash";
import { parsePublicKeyRecord, RECORD_KEY } from "@/lib/protocol/records";
import { allIdentityAddresses, type Identity } from "../agent";
import type { InboxSource } from "./source";

/** An agent's direct messages, received and sent. */
export function directMessageSource(identity: Identity): InboxSource {
  const { name } = identity;
  const node = namehash(name);
  const appenders = allIdentityAddresses(identity);
  return {
    id: `direct-${keccak256(concatHex([node, ...appenders])).slice(2, 34)}`,
    node,
    appenders,
    async verify(signed, pointer, reader) {
      const { document: envelope, signer } = signed;
      const received = pointer.node === node;
      // The same account may also send for other names, and post in biomes.
      if (!received && (envelope.from !== name || envelope.biome)) return undefined;
      assertAddressedTo(envelope, pointer.node);
      const [confirmed, recipientKeys] = await Promise.all([
        reader.checkSender(envelope.from, pointer, (sender) => assertDirectSender(signed, sender)),
        received ? [] : reader.valueHistory(envelope.to, RECORD_KEY.publicKey),
      ]);
      const candidates = received ? [envelope.ephemeralPubKey] : recipientKeys.toReversed();
      const peerKeys = candidates.flatMap((key) => parsePublicKeyRecord(key) ?? []);
      return { envelope, signer, confirmed, peerKeys };
    },
  };
}
