import { readOwner, sameAddress } from "@/lib/network/ens-names";
import { assertNotBiome } from "@/lib/network/ens-records";
import { isOwner } from "@/lib/network/ens-setters";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import { RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { lookUp } from "../chain-reader";
import { readHealth } from "../fleet/health";
import { findKeyVersion, nextKeyVersion } from "../keys/key-versions";
import { registrationSteps } from "../publish";
import { runSteps } from "../steps";

type Registrant = {
  network: Network;
  signer: Signer;
  writer: Signer;
  name: string;
  saved: Identity | undefined;
};

/** Publishes this account's keys under the name. It writes nothing if they are already published. */
export async function register(registrant: Registrant, { replaceKeys = false } = {}): Promise<Identity> {
  const { network, signer, writer, name, saved } = registrant;
  const lookups = await lookUp(network);
  const [owner, { address, publicKey }] = await Promise.all([
    readOwner(network, name),
    lookups.records(name),
  ]);
  if (
    (owner ?? address) &&
    !sameAddress(address, signer.address) &&
    !(await isOwner(network, writer.address, name))
  ) {
    throw new Error(`${name} is taken. Choose another name.`);
  }
  await assertNotBiome(network, name);
  const known = saved && (!publicKey || saved.keys.publicKey === publicKey) ? saved : undefined;
  const existing = known ?? (publicKey ? await findKeyVersion(lookups, registrant, publicKey) : undefined);
  if (publicKey && !existing && !replaceKeys) {
    throw new Error(
      `${name} already publishes a key that this wallet cannot derive. To replace it, call register({ replaceKeys: true }).`,
    );
  }
  const published = existing ? [] : await lookups.valuesHeld(name, RECORD.publicKey);
  // Without the name's key history, the next key could be one that was retired because it had leaked.
  if (publicKey && !existing && network.retention.missing) throw network.retention.missing;
  const identity = existing ?? (await nextKeyVersion(registrant, published));
  if ((await readHealth(lookups, identity)).records.some(({ ok }) => !ok)) {
    await runSteps(
      registrationSteps({
        network,
        owner: writer,
        name,
        claim: !owner && !address,
        identity: () => identity,
      }),
    );
  }
  return identity;
}
