import { randomBytes } from "node:crypto";

/** WalletConnect's relay, its wallet list, and the frame that verifies our origin. */
const WALLET_CONNECT_HOSTS = ["*.walletconnect.com", "*.walletconnect.org", "api.web3modal.org"];

export function createPageCsp({ dev, walletConnect }: { dev: boolean; walletConnect: boolean }): string {
  const externalSources = (...schemes: string[]) =>
    walletConnect
      ? schemes.flatMap((scheme) => WALLET_CONNECT_HOSTS.map((host) => ` ${scheme}://${host}`)).join("")
      : "";
  return [
    "default-src 'self'",
    // Files are hashed with WebAssembly. React's development build uses eval to rebuild call stacks.
    `script-src 'self' 'wasm-unsafe-eval' 'nonce-${randomBytes(16).toString("base64")}'${dev ? " 'unsafe-eval'" : ""}`,
    // RainbowKit sets its theme in a style element, and wallets bring their icons as data URLs.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    `connect-src 'self'${externalSources("https", "wss")}`,
    `frame-src 'self'${externalSources("https")}`,
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}
