import { secp256k1 } from "@noble/curves/secp256k1.js";
import fc from "fast-check";
import { bytesToHex, hashMessage, hexToBytes, numberToBytes, recoverMessageAddress } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { expect, test } from "vitest";
import * as portable from "./secp256k1/portable";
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

test("for any damaged signature, Node's recovery and the page's agree with viem's", async () => {
  const usual = await regular.signMessage({ message: "usual" });
  await fc.assert(
    fc.asyncProperty(
      fc.string(),
      fc.constantFrom(regular, other),
      fc.constantFrom(...Object.keys(DAMAGE)),
      fc.nat(64),
      async (message, account, damage, at) => {
        const bytes = hexToBytes(await account.signMessage({ message }));
        DAMAGE[damage](bytes, at);
        const signature = bytesToHex(bytes);
        const inPage = async (text, sig) => {
          const all = hexToBytes(sig);
          const parity = [0, 1, 27, 28].indexOf(all[64]) % 2;
          return portable.recoverAddress(hashMessage(text), all.subarray(0, 64), parity, "regular.eth");
        };
        // After this many uses, the page verifies against the author's key before it tries to recover one.
        for (let use = 0; use < 7; use++) expect(await inPage("usual", usual)).toBe(regular.address);
        const [page, ours, theirs] = await Promise.allSettled([
          inPage(message, signature),
          (async () => recoverSigner(message, signature, "regular.eth"))(),
          recoverMessageAddress({ message, signature }),
        ]);
        expect([ours.status, ours.value]).toEqual([theirs.status, theirs.value]);
        expect([page.status, page.value]).toEqual([theirs.status, theirs.value]);
      },
    ),
  );
});
