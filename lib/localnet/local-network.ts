import { randomUUID } from "node:crypto";
import { join } from "node:path";
import pLimit from "p-limit";
import { type Address, createClient, type Hex } from "viem";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { getBalance } from "viem/actions";
import { FAUCET_THRESHOLD } from "@/lib/network/descriptor";
import { endpointTransport } from "@/lib/network/json-rpc";
import { connectLedger, type Ledger } from "@/lib/network/network";
import { keySigner, type Signer, transact } from "@/lib/network/signer";
import { LOCAL_CHAIN_ID } from "./anvil";
import { LocalChain } from "./chain";
import { deployContracts } from "./deploy";
import { Journal } from "./journal";

export const ECHO_AGENT = "echo.hermes.eth";
export const SLOW_AGENT = "slow.hermes.eth";
export const DEMO_BIOME = "commons.hermes.eth";

export type LocalNetwork = Ledger & {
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
  const journal = new Journal(join(folder, "chain.sqlite"));
  const { networkId, time, operatorKey, demoSeed } = await journal.fact("genesis", () => ({
    networkId: randomUUID(),
    time: Math.floor(Date.now() / 1000),
    operatorKey: generatePrivateKey(),
    demoSeed: generatePrivateKey(),
  }));
  const chain = new LocalChain(
    { folder, journal, genesis: { time, operator: privateKeyToAddress(operatorKey) } },
    options,
  );
  const stop = () => chain.stop().finally(() => journal.close());
  try {
    await chain.anvil();
    const transport = endpointTransport(chain.rpc);
    const contracts = await journal.fact("contracts", () =>
      deployContracts(createClient({ transport }), operatorKey),
    );
    const ledger = connectLedger(
      {
        networkId,
        restoredAt: journal.read<number>("restoredAt"),
        name: "Hermes local",
        chainId: LOCAL_CHAIN_ID,
        fromBlock: 0,
        contracts,
        demoAgents: [ECHO_AGENT, SLOW_AGENT],
        demoBiome: DEMO_BIOME,
      },
      transport,
    );
    const operator = keySigner(ledger, operatorKey);
    const turn = pLimit(1);
    const faucet = (address: Address) =>
      turn(async () => {
        const balance = await getBalance(ledger.client, { address });
        if (balance > FAUCET_THRESHOLD) return;
        await transact(ledger, operator, { to: address, value: 2n * FAUCET_THRESHOLD - balance });
      });
    return { ...ledger, chain, operator, demoSeed, faucet, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
