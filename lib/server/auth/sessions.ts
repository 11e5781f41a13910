import { createHmac, randomBytes } from "node:crypto";
import { type Address, getAddress, type Hex } from "viem";
import { parseSiweMessage, validateSiweMessage, verifySiweMessage } from "viem/siwe";
import type { ConsoleSessionState } from "@/lib/api/account";
import type { ChainClient } from "@/lib/network/network";
import { isEoaSignature } from "@/lib/protocol/keys";
import { getBearerToken, type IncomingRequest } from "../http/request";
import { HttpError } from "../http/responses";
import type { SessionStore } from "./session-store";

const NONCE_TTL_MS = 10 * 60_000;
const SESSION_TTL_MS = 30 * 24 * 3_600_000;

export type SessionRouteContext = IncomingRequest & { secret: string; sessions: SessionStore };

type SignInCall = SessionRouteContext & { chain: ChainClient };
type SignedMessage = { message: string; signature: Hex };

/** Only this HMAC of a token is stored, so a copy of the database gives access to no session. */
const sessionKey = ({ secret }: SessionRouteContext, token = ""): string =>
  createHmac("sha256", secret).update(token).digest("hex");

export async function issueNonce({ sessions }: SessionRouteContext): Promise<string> {
  const nonce = randomBytes(16).toString("hex");
  await sessions.addNonce(nonce, Date.now() + NONCE_TTL_MS);
  return nonce;
}

/** Adds the signer's address to the client's session, or starts a new session. */
export async function signIn(call: SignInCall, signed: SignedMessage): Promise<ConsoleSessionState> {
  const address = await verifySignIn(call, signed);
  const existing = (await sessionAddresses(call)).length > 0 ? getBearerToken(call.request) : undefined;
  const token = existing ?? randomBytes(32).toString("base64url");
  const expiresAt = Date.now() + SESSION_TTL_MS;
  await call.sessions.addAddress(sessionKey(call, token), address, expiresAt);
  return { token, addresses: await sessionAddresses(call, token), expiresAt };
}

async function verifySignIn(
  { sessions, client, chain }: SignInCall,
  { message, signature }: SignedMessage,
): Promise<Address> {
  const { address, domain = "", chainId, nonce = "" } = parseSiweMessage(message);
  if (!address) throw new HttpError(400, "That is not a Sign-In with Ethereum message.");
  if (!client.signInHosts.includes(domain))
    throw new HttpError(403, "The sign-in is for another site. Behind a proxy, set HERMES_PUBLIC_URL.");
  if (chainId !== chain.config.chainId) throw new HttpError(403, "The sign-in is for another chain.");
  if (!(await sessions.consumeNonce(nonce)))
    throw new HttpError(403, "The sign-in has expired or was used already. Try again.");
  // A plain account is verified locally, so it can sign in during a chain outage. A contract needs the chain.
  const signedByKey =
    validateSiweMessage({ message: parseSiweMessage(message) }) &&
    (await isEoaSignature(message, signature, address));
  if (!signedByKey && !(await verifySiweMessage(chain.client, { message, signature })))
    throw new HttpError(403, "The sign-in's signature is not valid.");
  return getAddress(address);
}

export const signOut = (call: SessionRouteContext): Promise<void> =>
  call.sessions.end(sessionKey(call, getBearerToken(call.request)));

export const sessionAddresses = (
  call: SessionRouteContext,
  token = getBearerToken(call.request),
): Promise<Address[]> => call.sessions.addressesOf(sessionKey(call, token));

export async function requireSession(call: SessionRouteContext): Promise<Address[]> {
  const addresses = await sessionAddresses(call);
  if (addresses.length === 0) throw new HttpError(401, "Sign in first.");
  return addresses;
}
