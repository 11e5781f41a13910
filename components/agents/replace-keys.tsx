import { Download } from "lucide-react";
import { useState } from "react";
import { DirectoryNotice } from "@/components/chain/directory-notice";
import { JobView, useJob } from "@/components/chain/job";
import { useDesk } from "@/components/keys/desk";
import { saveRecoveryFile } from "@/components/keys/recovery";
import { useVault } from "@/components/keys/vault-context";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { counted, listNames } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { onRetiredSeed, randomSeed, signForSeed, withNewSeed } from "@/lib/client/keys/keyring";
import { seedVersion } from "@/lib/client/keys/own-key";
import { producing, promptsOf } from "@/lib/client/steps";
import { useFleet } from "./use-health";
import { useRotation } from "./use-rotation";

export function ReplaceKeysDialog({ onClose }: { onClose(): void }) {
  const { network, wallet, keyring, descriptor } = useDesk();
  const vault = useVault();
  const job = useJob();
  const plan = useRotation();
  const fleet = useFleet();
  const [recoverySeed] = useState(randomSeed);
  const [saved, setSaved] = useState(false);

  const unsound = fleet.filter(({ health }) =>
    health?.records.some(({ key, ok }) => !ok && key !== "hermes.inbox"),
  );
  const agents = fleet.filter((entry) => !unsound.includes(entry)).map(({ agent }) => agent);
  // An earlier run got as far as the new seed, so this one only finishes it.
  const resuming = agents.some(({ identity }) => onRetiredSeed(keyring, identity));
  // A new device follows the versions through the names that used them, so none may be passed over unused.
  const seedUnused = seedVersion(keyring) > 1 && keyring.identities.every(({ origin }) => !origin);
  const needsSeed = !resuming && !seedUnused;
  const needsFile = keyring.source === "recovery" && needsSeed;

  function saveFile(): void {
    saveRecoveryFile({ ...withNewSeed(keyring, recoverySeed), chainId: descriptor.chainId });
    setSaved(true);
  }

  function start(): void {
    if (!needsSeed) {
      job.start(
        () => plan(agents, (identity) => !identity.origin || onRetiredSeed(keyring, identity)),
        onClose,
      );
      return;
    }
    const renewed = producing(
      needsFile ? "Take the new seed" : "Sign the next unlock message",
      needsFile ? 0 : promptsOf(wallet),
      async () => {
        const seed = needsFile ? recoverySeed : await signForSeed(network, wallet, seedVersion(keyring) + 1);
        const next = withNewSeed(keyring, seed);
        vault.update((current) => ({ ...current, seed, formerSeeds: next.formerSeeds }));
        return next;
      },
    );
    job.start(() => [renewed, ...plan(agents, () => true, renewed.result)], onClose);
  }

  return (
    <Dialog
      title="Replace all keys"
      description={`Do this if your ${keyring.source === "recovery" ? "recovery file" : "unlock signature"} may have leaked.`}
      onClose={onClose}
    >
      <JobView job={job}>
        <p>
          {counted(agents.length, "agent")} will get new keys, and the biomes that they own a new key each.
          All earlier messages stay readable. Key files that you have exported stop working, and your other
          devices must unlock again.
        </p>
        <DirectoryNotice>
          Agents that are not on this device yet keep their keys, so add them first.
        </DirectoryNotice>
        {unsound.length > 0 && (
          <Notice tone="warn">
            {listNames(unsound.map(({ agent }) => agent.identity.name))} will be left out, until the records
            are repaired.
          </Notice>
        )}
        <div className="flex flex-wrap justify-end gap-2">
          {needsFile && (
            <Button icon={Download} onClick={saveFile}>
              Save the new recovery file
            </Button>
          )}
          <Button
            look="primary"
            disabled={job.busy || (needsFile && !saved) || fleet.some(({ health }) => !health)}
            onClick={start}
          >
            {resuming ? "Finish replacing the keys" : "Replace all keys"}
          </Button>
        </div>
      </JobView>
    </Dialog>
  );
}
