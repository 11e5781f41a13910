import { type Address, encodeFunctionData } from "viem";
import { call } from "viem/actions";
import { labelhash, namehash } from "viem/ens";
import { assertNameFits, splitName } from "@/lib/protocol/names";
import { RECORD } from "@/lib/protocol/records";
import { registrarAbi, registryAbi, wrapperAbi } from "./abis";
import { isLocalNetwork } from "./descriptor";
import { readOwner, readTitle, sameAddress } from "./ens-names";
import { assertMayWrite, NotAllowedError } from "./ens-setters";
import { unlessRefused } from "./errors";
import type { Ledger } from "./network";
import type { Call } from "./signer";

/** The name must be registered in the ENS app first. After that it can be used here. */
export class EnsAppError extends Error {
  override name = "EnsAppError";
  readonly url: string | undefined;

  constructor({ facts: { ensAppUrl } }: Ledger, message: string, page: string) {
    super(message);
    this.url = ensAppUrl && new URL(encodeURIComponent(page), ensAppUrl).href;
  }
}

/** Builds the call that registers `name` for `owner`, or throws with the reason. Subnames are simulated. */
export async function claimCall(ledger: Ledger, name: string, owner: Address): Promise<Call> {
  const { label, parent } = splitName(assertNameFits(name));
  const { registrar, ensRegistry, nameWrapper } = ledger.facts.contracts;
  const [holder, above] = await Promise.all([readOwner(ledger, name), readTitle(ledger, parent)]);
  if (holder) throw new Error(`${name} is taken. Choose another name.`);
  if (parent === "eth" && registrar) {
    const data = encodeFunctionData({ abi: registrarAbi, functionName: "register", args: [label, owner] });
    return { to: registrar, data };
  }
  if (isLocalNetwork(ledger.facts) && !name.endsWith(".eth"))
    throw new Error(`${name} cannot be registered here. Choose a name that ends in .eth.`);
  const thenComeBack = "in the ENS app, give it a resolver, and enter it here again.";
  if (!parent.includes("."))
    throw new EnsAppError(ledger, `${name} is not registered. Get it ${thenComeBack}`, name);
  if (above.kind === "v2")
    throw new EnsAppError(ledger, `${parent} is an ENSv2 name. Make ${name} ${thenComeBack}`, parent);
  if (!above.owner) throw new Error(`${name} cannot be created, because ${parent} does not exist.`);
  if (!sameAddress(above.owner, owner))
    throw new Error(`${name} can be created only by the owner of ${parent}.`);
  if (!above.resolver) throw new Error(`${parent} has no resolver. Set one, and try again.`);

  const [functionName, node] = ["setSubnodeRecord", namehash(parent)] as const;
  const claim =
    above.kind === "wrapped" && nameWrapper
      ? {
          to: nameWrapper,
          // No fuses are burnt, so the parent's owner keeps control of the subname, and it needs no expiry.
          data: encodeFunctionData({
            abi: wrapperAbi,
            functionName,
            args: [node, label, owner, above.resolver, 0n, 0, 0n],
          }),
        }
      : {
          to: ensRegistry,
          data: encodeFunctionData({
            abi: registryAbi,
            functionName,
            args: [node, labelhash(label), owner, above.resolver, 0n],
          }),
        };
  const [tried] = await Promise.all([
    unlessRefused(call(ledger.client, { ...claim, account: owner })),
    // The subname gets its parent's resolver, so that resolver must accept writes from the owner.
    assertMayWrite(ledger, owner, parent, RECORD.publicKey),
  ]);
  if (!tried)
    throw new NotAllowedError(
      `${parent} does not allow new subnames. It may have expired, or its fuses may forbid them.`,
    );
  return claim;
}
