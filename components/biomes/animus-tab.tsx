import { InstructionsEditor } from "@/components/records/instructions/instructions-editor";
import { InstructionsVersionList } from "@/components/records/instructions/version-list";
import type { ValidBiomeView } from "@/components/session/biomes/use-biomes";
import { useChainQuery } from "@/components/session/hooks/use-chain-query";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { Notice } from "@/components/ui/notice";
import { PageBody, Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { Markdown } from "@/components/ui/text/markdown";
import { readBiomeHistory } from "@/lib/client/biomes/history";
import { isValidVersion } from "@/lib/client/chain/record-versions";
import { type InstructionsVersion, readAnimusVersions } from "@/lib/client/instructions/versions";
import { animusTarget } from "@/lib/client/record-queue/publish-instructions";

const ABOUT = "The instructions that this biome’s members share. Only they can open them.";

export function AnimusTab({ biome: { name, current } }: { biome: ValidBiomeView }) {
  const { identities } = useSession().keyring;
  const owner = useAgent(current.document.ownerEns);
  const query = useChainQuery({
    key: ["animus", name, identities.map(({ keys }) => keys.publicKey)],
    read: async (reader) => readAnimusVersions(reader, await readBiomeHistory(reader, name), identities),
    isIncomplete: (versions) => versions.at(-1)?.state === "pending",
  });
  return (
    <PageBody narrow>
      <QueryView query={query} what="the Animus">
        {(versions) =>
          owner ? (
            <InstructionsEditor target={animusTarget(owner, name)} versions={versions} description={ABOUT} />
          ) : (
            <>
              <Section title="Animus" description={ABOUT}>
                <ReadOnlyAnimus version={versions.at(-1)} />
              </Section>
              <InstructionsVersionList versions={versions} />
            </>
          )
        }
      </QueryView>
    </PageBody>
  );
}

function ReadOnlyAnimus({ version }: { version: InstructionsVersion | undefined }) {
  if (!version || version.state === "unset") return <Notice>Its owner has not published one.</Notice>;
  if (!isValidVersion(version))
    return <Notice tone="warn">The Animus cannot be shown. {version.detail}</Notice>;
  if (version.text === undefined)
    return (
      <Notice>There is an Animus, signed by {version.signedBy}. None of your agents has its key.</Notice>
    );
  return (
    <div className="rounded-xl border p-5">
      <Markdown text={version.text} />
    </div>
  );
}
