import { http, type Transport } from "viem";
import { consoleBlobs } from "./console-blobs";
import { askConsole, requestConsole } from "./console-request";
import { type Descriptor, descriptorSchema, servedAt } from "./descriptor";
import { connectLedger, type Network } from "./network";

export const DEFAULT_CONSOLE_URL = "http://127.0.0.1:3000";

/** Accepts `localhost:3000` or a link copied from the browser, and returns its origin. */
export function parseConsoleUrl(input: string): string {
  const typed = input.trim();
  const url = typed.includes("://") ? typed : `http://${typed}`;
  if (!URL.canParse(url) || !/^https?:$/.test(new URL(url).protocol)) {
    throw new Error(`"${typed}" is not a console's address, such as ${DEFAULT_CONSOLE_URL}.`);
  }
  return new URL(url).origin;
}

/** The descriptor's URLs are rewritten to `consoleUrl`, since a console may have several addresses. */
export async function fetchDescriptor(consoleUrl: string): Promise<Descriptor> {
  return servedAt(await askConsole(descriptorSchema, new URL("/api/network", consoleUrl)), consoleUrl);
}

export function connectNetwork(descriptor: Descriptor, transport?: Transport): Network {
  const { rpcUrl, blobsUrl, faucetUrl } = descriptor;
  return {
    ...connectLedger(descriptor, transport ?? http(rpcUrl, { batch: { batchSize: 100 }, retryCount: 0 })),
    blobs: consoleBlobs(blobsUrl),
    faucet: faucetUrl
      ? async (address) => void (await requestConsole(faucetUrl, { json: { address } }))
      : undefined,
  };
}
