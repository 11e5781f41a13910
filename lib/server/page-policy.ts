import { randomBytes } from "node:crypto";

/** WalletConnect's relay, its wallet list, and the frame that verifies our origin. */
const WALLET_CONNECT = ["*.walletconnect.com", "*.walletconnect.org", "api.web3modal.org"];

export function pagePolicy({ dev, walletConnect }: { dev: boolean; walletConnect: boolean }): string {
  const outside = (...schemes: string[]) =>
    walletConnect
      ? schemes.flatMap((scheme) => WALLET_CONNECT.map((host) => ` ${scheme}://${host}`)).join("")
      : "";
  return [
    "default-src 'self'",
    // React's development build uses eval to rebuild call stacks.
    `script-src 'self' 'nonce-${randomBytes(16).toString("base64")}'${dev ? " 'unsafe-eval'" : ""}`,
    // RainbowKit sets its theme in a style element, and wallets bring their icons as data URLs.
    "style-src 'self' 'unsafe-inline'",
    `img-src 'self' data:${walletConnect ? " blob:" : ""}`,
    `connect-src 'self'${outside("https", "wss")}`,
    `frame-src 'self'${outside("https")}`,
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}
