import { secp256k1 } from "@noble/curves/secp256k1.js";
import fc from "fast-check";
import { bytesToHex, hexToBytes, numberToBytes, recoverMessageAddress } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { expect, test } from "vitest";
import { recoverSigner } from "./signature";

const [regular, other] = ["11", "22"].map((byte) => privateKeyToAccount(`0x${byte.repeat(32)}`));

const DAMAGE = {
  none: () => {},
  lowV: (bytes) => bytes.set([bytes[64] - 27], 64),
  otherParity: (bytes) => bytes.set([55 - bytes[64]], 64),
  highS(bytes) {
    bytes.set(
      numberToBytes(secp256k1.Point.Fn.ORDER - BigInt(bytesToHex(bytes.subarray(32, 64))), { size: 32 }),
      32,
    );
    DAMAGE.otherParity(bytes);
  },
  oneBit: (bytes, at) => bytes.set([bytes[at] ^ 4], at),
  zeroS: (bytes) => bytes.fill(0, 32, 64),
};

test("for any damaged signature, the fast path for a known key agrees with recovery", async () => {
  const usual = await regular.signMessage({ message: "usual" });
  await fc.assert(
    fc.asyncProperty(
      fc.string(),
      fc.constantFrom(regular, other),
      fc.constantFrom(...Object.keys(DAMAGE)),
      fc.nat(64),
      async (message, account, damage, at) => {
        for (let use = 0; use < 7; use++)
          expect(recoverSigner("usual", usual, "regular.eth")).toBe(regular.address);
        const bytes = hexToBytes(await account.signMessage({ message }));
        DAMAGE[damage](bytes, at);
        const signature = bytesToHex(bytes);
        const [ours, theirs] = await Promise.allSettled([
          (async () => recoverSigner(message, signature, "regular.eth"))(),
          recoverMessageAddress({ message, signature }),
        ]);
        expect([ours.status, ours.value]).toEqual([theirs.status, theirs.value]);
      },
    ),
  );
});
