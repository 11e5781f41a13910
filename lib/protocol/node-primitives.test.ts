// Node has faster versions of some primitives. Each must give what the page's version gives.
import { base64 as portableBase64 } from "@scure/base";
import fc from "fast-check";
import { bytesToHex, hexToBytes } from "viem";
import { privateKeyToAccount as portableAccount } from "viem/accounts";
import { normalize } from "viem/ens";
import { expect, test } from "vitest";
import { base64 } from "./base64/node";
import { tryNormalizeName } from "./names";
import { randomBytes } from "./random";
import { privateKeyToAccount } from "./secp256k1/node";
import * as x25519 from "./x25519/node";
import * as portableX25519 from "./x25519/portable";

const key = fc.uint8Array({ minLength: 32, maxLength: 32 });
const FEW = { numRuns: 25 };

function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

test("accounts have the same address and signatures", () =>
  fc.assert(
    fc.asyncProperty(key, fc.string(), fc.nat(), async (secret, message, nonce) => {
      const privateKey = bytesToHex(secret.with(0, 1));
      const [ours, theirs] = [privateKeyToAccount, portableAccount].map(async (open) => {
        const account = open(privateKey);
        const call = { chainId: 31337, nonce, to: account.address, gas: 21_000n };
        const typed = {
          types: { Note: [{ name: "message", type: "string" }] },
          primaryType: "Note",
          message: { message },
        };
        return Promise.all([
          account.address,
          account.signMessage({ message }),
          account.signTypedData(typed),
          account.signTransaction({ ...call, maxFeePerGas: 2n }),
          account.signTransaction({ ...call, gasPrice: 2n }),
        ]);
      });
      expect(await ours).toEqual(await theirs);
    }),
    FEW,
  ));

test("key agreement is the same, for keys of low order too", () => {
  const lowOrder = ["00".repeat(32), `01${"00".repeat(31)}`, `ec${"ff".repeat(30)}7f`].map((hex) =>
    hexToBytes(`0x${hex}`),
  );
  fc.assert(
    fc.property(key, fc.oneof(key, fc.constantFrom(...lowOrder)), (secret, theirs) => {
      expect(x25519.derivePublicKey(secret)).toEqual(portableX25519.derivePublicKey(secret));
      expect(x25519.deriveBoxKey(theirs, secret)).toEqual(portableX25519.deriveBoxKey(theirs, secret));
    }),
    FEW,
  );
});

test("base64 accepts and refuses the same texts", () => {
  const text = fc.string({ unit: fc.constantFrom(..."AQgwb9+/=-_ \n"), maxLength: 8 });
  fc.assert(
    fc.property(fc.uint8Array(), text, (bytes, typed) => {
      expect(base64.encode(bytes.subarray(1))).toBe(portableBase64.encode(bytes.subarray(1)));
      expect(attempt(() => base64.decode(typed))).toEqual(attempt(() => portableBase64.decode(typed)));
    }),
    { numRuns: 2000 },
  );
});

test("a plain name is normalised as ENSIP-15 would", () => {
  const name = fc.string({ unit: fc.constantFrom(..."axnZ09--._\n"), minLength: 1, maxLength: 10 });
  fc.assert(
    fc.property(name, (typed) => void expect(tryNormalizeName(typed)).toBe(attempt(() => normalize(typed)))),
    { numRuns: 2000 },
  );
});

test("pooled random bytes never repeat, and share no buffer", () => {
  const nonces = Array.from({ length: 1000 }, () => randomBytes(24));
  expect(new Set(nonces.map((each) => bytesToHex(each))).size).toBe(1000);
  expect(new Set(nonces.map(({ buffer }) => buffer.byteLength))).toEqual(new Set([24]));
});
