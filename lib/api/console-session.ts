import pLimit from "p-limit";
import { createSiweMessage } from "viem/siwe";
import type { Signer } from "@/lib/network/rpc/signer";
import { type ConsoleSessionState, sessionApi } from "./account";
import { type ApiClient, anonymousClient, createApiClient } from "./client";
import { ConsoleError, type ConsoleRequest, requestConsole } from "./console-request";
import type { HttpResponse } from "./http/types";

type ConsoleSessionOptions = {
  url: string;
  chainId: number;
  saved?: ConsoleSessionState;
  onChange?: (state: ConsoleSessionState) => void;
};

/** An HTTP session with a console, by Sign-In with Ethereum. One session can sign in several addresses. */
export class ConsoleSession {
  readonly #options: ConsoleSessionOptions;
  readonly #mutex = pLimit(1);
  #state: ConsoleSessionState | undefined;
  #ended = false;

  constructor(options: ConsoleSessionOptions) {
    this.#options = options;
    this.#state = options.saved;
  }

  /** For a request that speaks for every signed-in address, and must never sign in by itself. */
  get token(): string | undefined {
    return this.#state?.token;
  }

  isSignedIn({ address }: Pick<Signer, "address">): boolean {
    const { expiresAt = 0, addresses = [] } = this.#state ?? {};
    return expiresAt > Date.now() && addresses.includes(address);
  }

  signIn(signer: Signer): Promise<void> {
    return this.#mutex(async () => {
      if (this.#ended) throw new Error("The session has ended. Unlock again.");
      if (this.isSignedIn(signer)) return;
      const { url, chainId, onChange } = this.#options;
      const api = anonymousClient(url);
      const { nonce } = await api(sessionApi.nonce, {});
      const { host, origin } = new URL(url);
      const statement = "Sign in to Hermes Console. This costs nothing and reveals no key.";
      const { address } = signer;
      const site = { domain: host, uri: origin };
      const message = createSiweMessage({ version: "1", ...site, address, chainId, nonce, statement });
      const body = { message, signature: await signer.signText(message) };
      this.#state = await api(sessionApi.signIn, { body, token: this.#state?.token });
      onChange?.(this.#state);
    });
  }

  /** Sends a request. On a 401 it signs `signer` in and retries once. */
  async request(signer: Signer, path: string, request: ConsoleRequest = {}): Promise<HttpResponse> {
    const send = () =>
      requestConsole(new URL(path, this.#options.url), { ...request, token: this.#state?.token });
    const before = this.#state;
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof ConsoleError) || error.status !== 401) throw error;
      // The console has rejected the token, so forget its addresses to force a new sign-in.
      if (before && before === this.#state && this.isSignedIn(signer))
        this.#state = { ...before, addresses: [] };
      await this.signIn(signer);
      return send();
    }
  }

  /** Ends the session permanently, so that requests still in flight cannot sign in again. */
  async end(): Promise<void> {
    this.#ended = true;
    const token = this.#state?.token;
    this.#state = undefined;
    if (token) await anonymousClient(this.#options.url)(sessionApi.signOut, { token });
  }
}

/** A client that signs `signer` in when the console asks for it. */
export const sessionClient = (session: ConsoleSession, signer: Signer): ApiClient =>
  createApiClient((path, request) => session.request(signer, path, request));
