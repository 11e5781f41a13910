import { type Address, encodeFunctionData } from "viem";
import { call } from "viem/actions";
import { labelhash } from "viem/ens";
import { AccessError, defineError, InvalidInputError, NameError } from "@/lib/protocol/errors";
import { namehash } from "@/lib/protocol/namehash";
import { assertNameLength, splitName } from "@/lib/protocol/names";
import { RECORD_KEY } from "@/lib/protocol/records";
import { nameWrapperAbi, registrarAbi, registryAbi } from "../abis";
import { isLocalNetwork } from "../config";
import { catchRevert } from "../errors";
import type { ChainClient } from "../network";
import type { TxRequest } from "../rpc/signer";
import { readOwner, readRegistration, sameAddress } from "./names";
import { assertMayWriteRecords, EnsPermissionError } from "./write-records";

/** The name must be registered in the ENS app first. After that it can be used here. */
export class EnsAppRequiredError extends defineError("EnsAppRequiredError", "ENS_APP_REQUIRED") {
  readonly url: string | undefined;

  constructor(ensAppUrl: string | undefined, message: string, page: string) {
    super(message);
    this.url = ensAppUrl && new URL(encodeURIComponent(page), ensAppUrl).href;
  }
}

/** Builds the call that registers `name` for `owner`, or throws with the reason. Subnames are simulated. */
export async function buildClaimCall(chain: ChainClient, name: string, owner: Address): Promise<TxRequest> {
  const { label, parent } = splitName(assertNameLength(name));
  const { registrar, ensRegistry, nameWrapper } = chain.config.contracts;
  const [currentOwner, parentEntry] = await Promise.all([
    readOwner(chain, name),
    readRegistration(chain, parent),
  ]);
  if (currentOwner) throw new NameError("NAME_TAKEN", `${name} is taken. Choose another name.`);
  if (parent === "eth" && registrar) {
    const data = encodeFunctionData({ abi: registrarAbi, functionName: "register", args: [label, owner] });
    return { to: registrar, data };
  }
  if (isLocalNetwork(chain.config) && !name.endsWith(".eth"))
    throw new InvalidInputError(
      "INVALID_ARGUMENT",
      `${name} cannot be registered here. Choose a name that ends in .eth.`,
    );
  const { ensAppUrl } = chain.config;
  const nextSteps = "in the ENS app, give it a resolver, and enter it here again.";
  if (!parent.includes("."))
    throw new EnsAppRequiredError(ensAppUrl, `${name} is not registered. Get it ${nextSteps}`, name);
  if (parentEntry.kind === "v2")
    throw new EnsAppRequiredError(ensAppUrl, `${parent} is an ENSv2 name. Make ${name} ${nextSteps}`, parent);
  if (!parentEntry.owner)
    throw new NameError("NAME_NOT_FOUND", `${name} cannot be created, because ${parent} does not exist.`);
  if (!sameAddress(parentEntry.owner, owner))
    throw new AccessError("NOT_THE_OWNER", `${name} can be created only by the owner of ${parent}.`);
  if (!parentEntry.resolver)
    throw new EnsPermissionError(`${parent} has no resolver. Set one, and try again.`);

  const [functionName, node] = ["setSubnodeRecord", namehash(parent)] as const;
  // No fuses are burnt, so the parent's owner keeps control of the subname, and it needs no expiry.
  const wrapperArgs = [node, label, owner, parentEntry.resolver, 0n, 0, 0n] as const;
  const registryArgs = [node, labelhash(label), owner, parentEntry.resolver, 0n] as const;
  const claim =
    parentEntry.kind === "wrapped" && nameWrapper
      ? {
          to: nameWrapper,
          data: encodeFunctionData({ abi: nameWrapperAbi, functionName, args: wrapperArgs }),
        }
      : { to: ensRegistry, data: encodeFunctionData({ abi: registryAbi, functionName, args: registryArgs }) };
  const [simulation] = await Promise.all([
    catchRevert(call(chain.client, { ...claim, account: owner })),
    // The subname gets its parent's resolver, so that resolver must accept writes from the owner.
    assertMayWriteRecords(chain, owner, parent, RECORD_KEY.publicKey),
  ]);
  if (simulation) return claim;
  const reasons = "It may have expired, or its fuses may forbid them.";
  throw new EnsPermissionError(`${parent} does not allow new subnames. ${reasons}`);
}
