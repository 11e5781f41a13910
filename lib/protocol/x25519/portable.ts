import nacl from "tweetnacl";

export const derivePublicKey = (secret: Uint8Array): Uint8Array => nacl.scalarMult.base(secret);

/** NaCl's `crypto_box_beforenm`. */
export const deriveBoxKey = (publicKey: Uint8Array, secret: Uint8Array): Uint8Array =>
  nacl.box.before(publicKey, secret);
