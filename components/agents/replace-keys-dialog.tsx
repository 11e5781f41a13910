import { Download } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { RecordJobForm, useRecordJob } from "@/components/records/record-job";
import { saveRecoveryFile } from "@/components/session/keys/recovery";
import { PartialDirectoryNotice } from "@/components/session/mail/provider-notices";
import { useVault } from "@/components/session/state/vault-context";
import { useSession } from "@/components/session/unlocked-session";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { formatCount, formatNameList } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { isImportedIdentity } from "@/lib/client/identity/identities";
import { isOnRetiredSeed, randomSeed, signForSeed, withNewSeed } from "@/lib/client/identity/keyring";
import { seedVersion } from "@/lib/client/identity/keys/seed-keys";
import type { RecordWrite } from "@/lib/client/records/writes";
import { useAgentsMovableToSeed } from "./use-agent-keys";
import { useAgentStatuses, useAgentsWithoutKeys } from "./use-agent-status";

export function ReplaceKeysDialog({ onClose }: { onClose(): void }) {
  const { network, wallet, keyring, descriptor, agentListState } = useSession();
  const vault = useVault();
  const statuses = useAgentStatuses();
  const movable = useAgentsMovableToSeed();
  const unopened = useAgentsWithoutKeys().map(({ name }) => name);
  const list = useStore(agentListState);
  const [recoverySeed] = useState(randomSeed);
  const [saved, setSaved] = useState(false);

  const mismatched = statuses.flatMap(({ agent, status }) =>
    status?.isCurrent === false ? agent.identity.name : [],
  );
  const matching = keyring.identities.filter(({ name }) => !mismatched.includes(name));
  // These agents' imported key files can derive any new key of theirs, so rotating them protects nothing.
  const unrotatable = matching.filter(
    (identity) => movable && isImportedIdentity(identity) && !movable.includes(identity.name),
  );
  const identities = matching.filter((identity) => !unrotatable.includes(identity));
  // An interrupted run already switched to the new seed, so this run only rotates the remaining agents.
  const resuming = identities.some((identity) => isOnRetiredSeed(keyring, identity));
  // A new device finds each seed version through the names and the agent list that used it. An unused version
  // would break that trail, so it is reused rather than skipped.
  const seedUnused =
    seedVersion(keyring) > 1 &&
    list.imported.length === 0 &&
    keyring.identities.every(({ origin }) => !origin);
  const needsSeed = !resuming && !seedUnused;
  const needsFile = keyring.source === "recovery" && needsSeed;

  async function prepareWrite(): Promise<RecordWrite> {
    if (needsSeed) {
      const seed = needsFile ? recoverySeed : await signForSeed(network, wallet, seedVersion(keyring) + 1);
      const { formerSeeds } = withNewSeed(keyring, seed);
      vault.update((current) =>
        current.seed === keyring.seed ? { ...current, seed, formerSeeds } : current,
      );
    }
    const rotating = identities.filter(
      (identity) => needsSeed || !identity.origin || isOnRetiredSeed(keyring, identity),
    );
    return {
      kind: "keys",
      purpose: "replace",
      agents: identities.map(({ name }) => name),
      retire: rotating.map(({ keys }) => keys.publicKey),
    };
  }
  const job = useRecordJob("replace all keys", prepareWrite, { onDone: onClose });

  function saveFile(): void {
    saveRecoveryFile({ ...withNewSeed(keyring, recoverySeed), chainId: descriptor.chainId });
    setSaved(true);
  }

  const secret = keyring.source === "recovery" ? "recovery file" : "unlock signature";
  const [keeps, its] = unrotatable.length === 1 ? ["keeps", "its"] : ["keep", "their"];
  const description = `Do this if your ${secret} may have leaked.`;

  return (
    <Dialog title="Replace all keys" description={description} onClose={onClose}>
      <RecordJobForm
        job={job}
        submitLabel={resuming ? "Finish replacing the keys" : "Replace all keys"}
        incomplete={(needsFile && !saved) || !movable || statuses.some(({ status }) => !status)}
        secondary={
          needsFile && (
            <Button icon={Download} onClick={saveFile}>
              Save the new recovery file
            </Button>
          )
        }
      >
        <p>
          {formatCount(identities.length, "agent")} will get new keys, and the biomes that they own a new key
          each. All earlier messages stay readable. Their key files stop working, and your other devices will
          need the new {secret}. Machines must be paired again.
        </p>
        {movable && movable.length > 0 && (
          <p>
            {formatNameList(movable)} will move from an imported key to one of your wallet’s. An imported
            account keeps its balance.
          </p>
        )}
        {unrotatable.length > 0 && (
          <Notice tone="warn">
            {formatNameList(unrotatable.map(({ name }) => name))} {keeps} {its} imported keys, and {its} key
            files go on reading and sending. Only a name that your wallet owns can move to new ones. Whoever
            has your old {secret} may have read those keys, so transfer the name to your wallet and rotate it,
            or move to a new agent.
          </Notice>
        )}
        <PartialDirectoryNotice>
          Agents that are not on this device yet keep their keys, so add them first.
        </PartialDirectoryNotice>
        {unopened.length > 0 && (
          <Notice>
            {formatNameList(unopened)} will be left out, since this device does not have the keys.
          </Notice>
        )}
        {!list.loaded && (
          <Notice tone="warn">Agents that you imported could not be loaded, and may be left out.</Notice>
        )}
        {mismatched.length > 0 && (
          <Notice tone="warn">
            {formatNameList(mismatched)} will be left out, until the records are repaired.
          </Notice>
        )}
        {job.pending && wallet.prompts && <Notice>Sign the next unlock message in your wallet.</Notice>}
      </RecordJobForm>
    </Dialog>
  );
}
