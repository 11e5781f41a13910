import fc from "fast-check";
import { encodeFunctionData, parseAbi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import bytecode from "@/lib/localnet/contracts/bytecode.json";
import { deployContract } from "@/lib/localnet/deploy";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { readHeadNumber } from "../../network";
import { buildClaimCall } from "../claim";
import { readRecord } from "../records";
import { RecordHistory } from "./record-history";

const network = await startTestNetwork();
const { ensRegistry, ensResolver } = network.config.contracts;
const key = generatePrivateKey();
const owner = await fundedSigner(network, key);
const resolvers = [ensResolver, await deployContract(network.client, key, bytecode.Resolver, ensRegistry)];

const abi = parseAbi([
  "function setResolver(bytes32, address)",
  "function setText(bytes32, string, string)",
  "function clearRecords(bytes32)",
]);
const resolver = fc.constantFrom(...resolvers);
const change = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.tuple(
      resolver,
      fc.constant("setText"),
      fc.constantFrom("k", "other"),
      fc.constantFrom("a", "b", ""),
    ),
  },
  { weight: 2, arbitrary: fc.tuple(fc.constant(ensRegistry), fc.constant("setResolver"), resolver) },
  { weight: 1, arbitrary: fc.tuple(resolver, fc.constant("clearRecords")) },
);

test("gives the value that a record had, across switches of resolver and clearing", async () => {
  let count = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 4, maxLength: 10 }), async (changes) => {
      const name = `history${count++}.eth`;
      await owner.send(await buildClaimCall(network, name, owner.address));
      const following = new RecordHistory(network);
      const truths = [];
      for (const [to, functionName, ...args] of changes) {
        await owner.send({
          to,
          data: encodeFunctionData({ abi, functionName, args: [namehash(name), ...args] }),
        });
        const block = await readHeadNumber(network);
        truths.push({ at: { block, index: 99 }, value: await readRecord(network, name, "k") });
        await following.changes(name, "k", block);
      }
      const head = await readHeadNumber(network);
      for (const history of [following, new RecordHistory(network)]) {
        for (const { at, value } of truths) {
          expect(await history.valueAt(name, "k", at, head)).toEqual({ value, confirmed: true });
        }
        const held = truths.filter(({ value }, index) => value !== truths[index - 1]?.value);
        expect((await history.changes(name, "k", head)).map(({ value }) => value)).toEqual(
          held.map(({ value }) => value ?? ""),
        );
      }
    }),
    { numRuns: 15 },
  );
});
