import type { Identity } from "@/lib/client/agent";
import { readAgentHealth } from "@/lib/client/agents/health";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { findKeyVersion, nextKeyVersion } from "@/lib/client/identity/keys/key-versions";
import { registrationSteps } from "@/lib/client/records/ens-writes";
import { runSteps } from "@/lib/client/steps";
import { readOwner, sameAddress } from "@/lib/network/ens/names";
import { assertNotBiome } from "@/lib/network/ens/records";
import { isNameOwner } from "@/lib/network/ens/write-records";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/rpc/signer";
import { KeyError, NameError } from "@/lib/protocol/errors";
import { RECORD_KEY } from "@/lib/protocol/records";

/** `writer` sets the name's records, and `saved` is the identity in the key file. */
type Registration = {
  network: Network;
  signer: Signer;
  writer: Signer;
  name: string;
  saved: Identity | undefined;
};

/** Publishes this account's keys under the name. It writes nothing if they are already published. */
export async function ensureRegistered(
  options: Registration,
  { replaceKeys = false } = {},
): Promise<Identity> {
  const { network, signer, writer, name, saved } = options;
  const reader = await getPinnedReader(network);
  const [owner, { address, publicKey }] = await Promise.all([readOwner(network, name), reader.records(name)]);
  if (
    (owner ?? address) &&
    !sameAddress(address, signer.address) &&
    !(await isNameOwner(network, writer.address, name))
  ) {
    throw new NameError("NAME_TAKEN", `${name} is taken. Choose another name.`);
  }
  await assertNotBiome(network, name);
  const savedIfCurrent = saved && (!publicKey || saved.keys.publicKey === publicKey) ? saved : undefined;
  const existing =
    savedIfCurrent ?? (publicKey ? await findKeyVersion(reader, options, publicKey) : undefined);
  if (publicKey && !existing && !replaceKeys) {
    throw new KeyError(
      "KEYS_ROTATED",
      `${name} already publishes a key that this wallet cannot derive. To replace it, call register({ replaceKeys: true }).`,
    );
  }
  const published = existing ? [] : await reader.valueHistory(name, RECORD_KEY.publicKey);
  // Without the name's key history, the next key could be one that was retired because it had leaked.
  if (publicKey && !existing && network.retention.missing) throw network.retention.missing;
  const identity = existing ?? (await nextKeyVersion(options, published));
  if ((await readAgentHealth(reader, identity)).records.some(({ ok }) => !ok)) {
    const claim = !owner && !address;
    await runSteps(registrationSteps({ network, owner: writer, name, claim, identity: () => identity }));
  }
  return identity;
}
