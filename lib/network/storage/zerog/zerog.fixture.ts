import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient, encodeFunctionData, numberToHex, parseAbi, parseEther } from "viem";
import { generatePrivateKey, privateKeyToAccount, privateKeyToAddress } from "viem/accounts";
import { getContractEvents, sendTransaction } from "viem/actions";
import { startAnvil } from "@/lib/localnet/anvil/anvil";
import { deployContract } from "@/lib/localnet/deploy";
import { startLoopbackServer, startRpcServer } from "@/lib/loopback.fixture";
import { computeRoot } from "@/lib/protocol/root";
import { compileSolidity } from "@/scripts/solidity";
import { callEndpoint, endpointTransport } from "../../rpc/json-rpc";

// The functions and the event of 0G's Flow and market contracts that its SDK uses.
const FLOW = `
pragma solidity ^0.8.28;
contract Flow {
    struct Node { bytes32 root; uint256 height; }
    struct Data { uint256 length; bytes tags; Node[] nodes; }
    struct Submission { Data data; address submitter; }
    event Submit(address indexed sender, bytes32 indexed identity, uint256 submissionIndex, uint256 startPos, uint256 length, Data submission);
    event Filed(bytes32 root, uint256 size);
    uint256 public constant pricePerSector = 30 gwei;
    uint256 count;
    bool closed;
    function market() external view returns (address) { return address(this); }
    function close(bool to) external { closed = to; }
    function submit(Submission calldata submission) external payable returns (uint256, bytes32, uint256, uint256) {
        Node[] calldata nodes = submission.data.nodes;
        bytes32 root;
        uint256 sectors;
        for (uint256 i = nodes.length; i > 0; i--) {
            root = i == nodes.length ? nodes[i - 1].root : keccak256(abi.encode(nodes[i - 1].root, root));
            sectors += 1 << nodes[i - 1].height;
        }
        require(!closed && msg.value >= sectors * pricePerSector, "refused");
        emit Submit(submission.submitter, root, count, 0, sectors, submission.data);
        emit Filed(root, submission.data.length);
        return (count++, root, 0, sectors);
    }
}`;
const abi = parseAbi(["event Filed(bytes32 root, uint256 size)", "function close(bool to)"]);

const CHUNK = 256;
const SEGMENT_CHUNKS = 1024;

let flowCode = "";

/**
 * A mock 0G: a chain with a Flow contract, an indexer, and a storage node for each of `shards`. Like real
 * nodes, they learn of a file from the chain, and finalise it once its segments match its root.
 */
export async function startZeroG(shards = [[0, 1]]) {
  const cacheFolder = mkdtempSync(join(tmpdir(), "hermes-zerog-"));
  const anvil = await startAnvil({ genesisTime: 1, cacheFolder });
  const call = (method, ...params) => callEndpoint(anvil.rpc, { method, params });
  const client = createClient({ transport: endpointTransport(anvil.rpc), pollingInterval: 50 });
  async function fundedKey() {
    const key = generatePrivateKey();
    await call("anvil_setBalance", privateKeyToAddress(key), numberToHex(parseEther("1")));
    return key;
  }
  await call("evm_setAutomine", true);
  const operatorKey = await fundedKey();
  flowCode ||= compileSolidity({ "Flow.sol": FLOW }).Flow;
  const flow = await deployContract(client, operatorKey, flowCode);

  /** `stalls`: nothing becomes final. `hides`: the indexer knows no root. */
  const faults = { stalls: false, hides: false };
  const readSubmissions = async () =>
    (await getContractEvents(client, { address: flow, abi, eventName: "Filed", fromBlock: 0n })).map(
      ({ args }, seq) => ({
        seq,
        dataMerkleRoot: args.root,
        size: Number(args.size),
        startEntryIndex: seq * 2 ** 15,
      }),
    );
  const segments = new Map();
  const verified = new Set();

  function contentOf({ seq, size, dataMerkleRoot }) {
    const count = Math.ceil(size / (CHUNK * SEGMENT_CHUNKS));
    const parts = Array.from({ length: count }, (_, index) => segments.get(`${seq} ${index}`));
    const bytes = parts.every(Boolean) && Buffer.concat(parts);
    // Hashing a large blob at every poll would take most of a test's time.
    if (bytes && !verified.has(seq) && computeRoot(bytes.subarray(0, size)) === dataMerkleRoot)
      verified.add(seq);
    return verified.has(seq) && !faults.stalls ? bytes : undefined;
  }

  async function infoOf(root) {
    const tx = (await readSubmissions()).find(({ dataMerkleRoot }) => dataMerkleRoot === root);
    return tx ? { tx, finalized: contentOf(tx) !== undefined, isCached: false, uploadedSegNum: 0 } : null;
  }

  const serve = (methods) =>
    startLoopbackServer(async ({ json: { id, method, params = [] } }) => {
      try {
        return { jsonrpc: "2.0", id, result: await methods[method](...params) };
      } catch ({ message }) {
        return { jsonrpc: "2.0", id, error: { code: -32000, message } };
      }
    });

  async function startNode([shardId, numShard]) {
    const node = { config: { shardId, numShard }, lies: false, busyFor: 0, claimedSize: undefined };
    const { url, requests } = await serve({
      zgs_getStatus: () => ({ logSyncHeight: 1, networkIdentity: { chainId: 31337, flowAddress: flow } }),
      zgs_getShardConfig: () => node.config,
      async zgs_getFileInfo(root) {
        const info = await infoOf(root);
        return info && { ...info, tx: { ...info.tx, size: node.claimedSize ?? info.tx.size } };
      },
      zgs_uploadSegmentsByTxSeq(uploaded, seq) {
        if (node.busyFor-- > 0) throw new Error("too many data writing");
        for (const { index, data } of uploaded) segments.set(`${seq} ${index}`, Buffer.from(data, "base64"));
        return null;
      },
      async zgs_downloadSegmentByTxSeq(seq, start, end) {
        if ((start / SEGMENT_CHUNKS) % numShard !== shardId) return null;
        const bytes = contentOf((await readSubmissions())[seq]).subarray(start * CHUNK, end * CHUNK);
        return Buffer.from(node.lies ? bytes.map((byte) => byte ^ 1) : bytes).toString("base64");
      },
    });
    return Object.assign(node, { url, requests });
  }

  const nodes = await Promise.all(shards.map(startNode));
  const listNodes = () => nodes.map(({ url, config }) => ({ url, config, latency: 0, since: 0 }));
  const indexer = await serve({
    indexer_getShardedNodes: () => ({ trusted: listNodes(), discovered: [] }),
    indexer_getFileLocations: async (root) => (!faults.hides && (await infoOf(root)) ? listNodes() : null),
  });
  const options = {
    rpcUrl: (await startRpcServer(anvil.rpc)).url,
    indexerUrl: indexer.url,
    privateKey: await fundedKey(),
  };
  return {
    options,
    env: {
      ZEROG_RPC_URL: options.rpcUrl,
      ZEROG_INDEXER_URL: options.indexerUrl,
      ZEROG_PRIVATE_KEY: options.privateKey,
    },
    nodes,
    indexer,
    faults,
    client,
    call,
    fundedKey,
    /** The root of each fee that was taken. */
    fees: async () => (await readSubmissions()).map(({ dataMerkleRoot }) => dataMerkleRoot),
    /** Makes the Flow contract reject every fee, or accept fees again. */
    close: (closed, more = {}) =>
      sendTransaction(client, {
        account: privateKeyToAccount(operatorKey),
        chain: null,
        to: flow,
        data: encodeFunctionData({ abi, functionName: "close", args: [closed] }),
        ...more,
      }),
    async stop() {
      await anvil.stop();
      rmSync(cacheFolder, { recursive: true, force: true });
    },
  };
}
