import pLimit from "p-limit";
import { createSiweMessage } from "viem/siwe";
import * as z from "zod";
import type { Signer } from "@/lib/network/rpc/signer";
import { ConsoleError, type ConsoleRequest, requestConsole, requestConsoleJson } from "./console-request";

export type ConsoleSessionState = { token: string; addresses: string[]; expiresAt: number };

const stateSchema = z.object({ token: z.string(), addresses: z.array(z.string()), expiresAt: z.number() });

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

  isSignedIn({ address }: Pick<Signer, "address">): boolean {
    return (
      this.#state !== undefined &&
      this.#state.expiresAt > Date.now() &&
      this.#state.addresses.includes(address)
    );
  }

  signIn(signer: Signer): Promise<void> {
    return this.#mutex(async () => {
      if (this.#ended) throw new Error("The session has ended. Unlock again.");
      if (this.isSignedIn(signer)) return;
      const { url, chainId, onChange } = this.#options;
      const { nonce } = await requestConsoleJson(
        z.object({ nonce: z.string() }),
        new URL("/api/session/nonce", url),
        {
          method: "POST",
        },
      );
      const { host, origin } = new URL(url);
      const statement = "Sign in to Hermes Console. This costs nothing and reveals no key.";
      const { address } = signer;
      const message = createSiweMessage({
        version: "1",
        domain: host,
        uri: origin,
        address,
        chainId,
        nonce,
        statement,
      });
      const json = { message, signature: await signer.signText(message) };
      this.#state = await requestConsoleJson(stateSchema, new URL("/api/session", url), {
        json,
        token: this.#state?.token,
      });
      onChange?.(this.#state);
    });
  }

  /** Sends a request. On a 401 it signs `signer` in and retries once. */
  async request(signer: Signer, path: string, request: ConsoleRequest = {}): Promise<Response> {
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
    if (token) await requestConsole(new URL("/api/session", this.#options.url), { method: "DELETE", token });
  }
}

export const agentApiPath = (name: string, rest: string): string =>
  `/api/agents/${encodeURIComponent(name)}/${rest}`;
