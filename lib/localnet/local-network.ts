import { randomUUID } from "node:crypto";
import { join } from "node:path";
import pLimit from "p-limit";
import { type Address, createClient, type Hex } from "viem";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { getBalance } from "viem/actions";
import { FAUCET_THRESHOLD } from "@/lib/network/config";
import { type ChainClient, createChainClient } from "@/lib/network/network";
import { endpointTransport } from "@/lib/network/rpc/json-rpc";
import { createKeySigner, type Signer, sendAndConfirm } from "@/lib/network/rpc/signer";
import { LOCAL_CHAIN_ID } from "./anvil/anvil";
import { ChainJournal } from "./anvil/chain-journal";
import { LocalChain } from "./anvil/local-chain";
import { deployLocalContracts } from "./deploy";

export const ECHO_AGENT = "echo.hermes.eth";
export const SLOW_AGENT = "slow.hermes.eth";
export const DEMO_BIOME = "commons.hermes.eth";
export const DEMO_TEAM = "council.hermes.eth";

const LOCAL_CONFIG = {
  name: "Hermes local",
  chainId: LOCAL_CHAIN_ID,
  fromBlock: 0,
  demoAgents: [ECHO_AGENT, SLOW_AGENT],
  demoBiome: DEMO_BIOME,
  demoTeam: DEMO_TEAM,
};

export type LocalNetwork = ChainClient & {
  chain: LocalChain;
  /** Holds the faucet's funds, and owns `hermes.eth`. */
  operator: Signer;
  /** The demo agents' keys are derived from it. */
  demoSeed: Hex;
  /** Tops an address up to ten ether. */
  faucet(address: Address): Promise<void>;
  stop(): Promise<void>;
};

/** Starts the chain stored in `folder`, or creates one there. */
export async function startLocalNetwork(
  folder: string,
  options?: { snapshotEvery: number },
): Promise<LocalNetwork> {
  const journal = new ChainJournal(join(folder, "chain.sqlite"));
  const { networkId, time, operatorKey, demoSeed } = await journal.readOrCreate("genesis", () => ({
    networkId: randomUUID(),
    time: Math.floor(Date.now() / 1000),
    operatorKey: generatePrivateKey(),
    demoSeed: generatePrivateKey(),
  }));
  const genesis = { time, operator: privateKeyToAddress(operatorKey) };
  const chain = new LocalChain({ folder, journal, genesis }, options);
  const stop = () => chain.stop().finally(() => journal.close());
  try {
    await chain.anvil();
    const transport = endpointTransport(chain.rpc);
    const contracts = await journal.readOrCreate("contracts", () =>
      deployLocalContracts(createClient({ transport }), operatorKey),
    );
    const restoredAt = journal.read<number>("restoredAt");
    const chainClient = createChainClient({ ...LOCAL_CONFIG, networkId, restoredAt, contracts }, transport);
    const operator = createKeySigner(chainClient, operatorKey);
    const faucetMutex = pLimit(1);
    const readBalance = (address: Address) => getBalance(chainClient.client, { address });
    async function faucet(address: Address): Promise<void> {
      // An account with enough gas does not queue behind others' top-ups.
      if ((await readBalance(address)) > FAUCET_THRESHOLD) return;
      await faucetMutex(async () => {
        const balance = await readBalance(address);
        if (balance > FAUCET_THRESHOLD) return;
        await sendAndConfirm(chainClient, operator, { to: address, value: 2n * FAUCET_THRESHOLD - balance });
      });
    }
    return { ...chainClient, chain, operator, demoSeed, faucet, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
