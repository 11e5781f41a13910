import type { NextConfig } from "next";

const config: NextConfig = {
  // Otherwise a POST to a path with a trailing slash is redirected, and some clients do not follow.
  skipTrailingSlashRedirect: true,
  poweredByHeader: false,
  devIndicators: false,
  agentRules: false,
  logging: { incomingRequests: false },
  images: { unoptimized: true },
  // `npm test` runs the type checker, and a start need not wait for it.
  typescript: { ignoreBuildErrors: true },
  // A browser may ask for this even though the page names its icon.
  rewrites: async () => [{ source: "/favicon.ico", destination: "/icon.svg" }],
  experimental: {
    // The package ships no source maps. A build's cache takes longer to write than a first start can spare.
    turbopackSourceMaps: process.env.NODE_ENV === "development",
    turbopackFileSystemCacheForBuild: false,
    // Routes load when they are first asked for, so the console starts sooner.
    preloadEntriesOnStart: false,
    // Otherwise a click while the console is down replaces the page, and its outbox, with the browser's error.
    useOffline: true,
    // Screens load on demand, and to save requests Turbopack would copy their shared code into each.
    turbopackChunking: { requestCost: 60_000, minChunkSize: 30_000, maxMergeChunkSize: 120_000 },
  },
  turbopack: {
    resolveAlias: {
      // wagmi's Base connector, which we do not use, imports packages that it does not install.
      "@base-org/account": "./components/session/wallet/unused-connector.ts",
      // The Node version reads a WebAssembly file that a bundle lacks. The busy routes do not go through Next.
      "#secp256k1": "./lib/protocol/secp256k1/portable.ts",
      "#key-account": "viem/accounts",
    },
  },
};

export default config;
