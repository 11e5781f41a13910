import { useMail } from "@/components/inbox/mail-context";
import { useDesk } from "@/components/keys/desk";
import { useVault } from "@/components/keys/vault-context";
import type { Agent, Identity } from "@/lib/client/agent";
import { rotationSteps } from "@/lib/client/fleet/rotation-steps";
import { type Keyring, withIdentity } from "@/lib/client/keys/keyring";
import type { Step } from "@/lib/client/steps";

type Plan = (agents: Agent[], rotates: (identity: Identity) => boolean, keyring?: () => Keyring) => Step[];

/** Plans a rotation whose new keys go into the vault as soon as they are published. */
export function useRotation(): Plan {
  const desk = useDesk();
  const vault = useVault();
  const biomes = useMail((mail) => mail.biomes);
  const onPublished = (identities: Identity[]) =>
    vault.update((current) => identities.reduce(withIdentity, current));
  return (agents, rotates, keyring = () => desk.keyring) =>
    rotationSteps({
      link: desk,
      wallet: desk.wallet,
      keyring,
      agents,
      rotates,
      biomes,
      settingsOf: desk.settings.of,
      onPublished,
    });
}
