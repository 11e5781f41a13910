// The baselines: the console's checks, run one at a time as the reference SDK runs them.
import { createClient, http } from "viem";
import { namehash } from "viem/ens";
import type { Identity } from "@/lib/client/agent";
import type { ConsoleConnection } from "@/lib/client/chain/connection";
import { ADDR_KEY, readRecord, toAgentRecords } from "@/lib/network/ens/records";
import { parsePointers, pointerFilters } from "@/lib/network/inbox/pointers";
import { type Network, readHeadNumber } from "@/lib/network/network";
import { readLogs } from "@/lib/network/rpc/logs";
import { downloadBlob } from "@/lib/network/storage/blobs";
import { assertDirectSender, openDirectMessage } from "@/lib/protocol/direct-message";
import { assertSignedBy } from "@/lib/protocol/document";
import { parseSignedEnvelope } from "@/lib/protocol/envelope";
import { parseSignedManifest } from "@/lib/protocol/manifest";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";

const WINDOW = 10_000;

function unbatched({ network, descriptor }: ConsoleConnection): Network {
  const client = createClient({ chain: network.client.chain, transport: http(descriptor.rpcUrl) });
  const { multicall3: _, ...contracts } = network.config.contracts;
  return { ...network, client, config: { ...network.config, contracts } };
}

export async function readSerially(
  connection: ConsoleConnection,
  { name, keys }: Identity,
): Promise<string[]> {
  const network = unbatched(connection);
  const [filter = { topics: [] }] = pointerFilters(network, { nodes: [namehash(name)], appenders: [] });
  const head = await readHeadNumber(network);
  const texts: string[] = [];
  for (let from = 0; from <= head; from += WINDOW) {
    const logs = await readLogs(network, filter, { from, to: Math.min(head, from + WINDOW - 1) });
    for (const { root } of parsePointers(network, logs)) {
      const signed = await parseSignedEnvelope(await downloadBlob(network.blobs, root));
      const reads = [ADDR_KEY, RECORD_KEY.publicKey, RECORD_KEY.inbox].map((key) =>
        readRecord(network, signed.document.from, key),
      );
      const [address, publicKey] = await Promise.all(reads);
      const now = toAgentRecords(address, publicKey);
      assertDirectSender(signed, { now, atAppend: now });
      texts.push(openDirectMessage(signed.document, [keys], [publicKey ?? ""]).text);
    }
  }
  return texts;
}

/** Looks up the creator only once, so this baseline is faster than the reference SDK itself. */
export async function walkSerially(
  connection: ConsoleConnection,
  { keys }: Identity,
  head: Root,
): Promise<string[]> {
  const network = unbatched(connection);
  const bodies: string[] = [];
  let address: string | undefined;
  for (let root: Root | undefined = head; root; ) {
    const blob = await downloadBlob(network.blobs, root);
    const { document, signer } = await parseSignedManifest(blob, { keys: [keys] });
    address ??= await readRecord(network, document.createdBy, ADDR_KEY);
    assertSignedBy(signer, document.createdBy, [toAgentRecords(address, undefined).address]);
    bodies.unshift(...document.entries.flatMap(({ body }) => body ?? []));
    root = document.prev;
  }
  return bodies;
}
