import { QueryView } from "@/components/chain/loaded";
import { useChainQuery } from "@/components/chain/use-chain";
import { InstructionsEditor } from "@/components/editor/text-editor";
import { InstructionsVersionList } from "@/components/editor/version-list";
import { useAgent, useSession } from "@/components/keys/desk";
import { PageBody, Section } from "@/components/shell/page";
import { Markdown } from "@/components/text/markdown";
import { Notice } from "@/components/ui/notice";
import { readBiomeHistory } from "@/lib/client/biomes/history";
import { isValidVersion } from "@/lib/client/pinned";
import { animusTarget } from "@/lib/client/texts/publish";
import { type InstructionsVersion, readAnimusVersions } from "@/lib/client/texts/versions";
import type { ValidBiomeView } from "./use-biomes";

const ABOUT = "The instructions that this biome’s members share. Only they can open them.";

export function AnimusTab({ biome: { name, current } }: { biome: ValidBiomeView }) {
  const { identities } = useSession().keyring;
  const owner = useAgent(current.document.ownerEns);
  const query = useChainQuery({
    key: ["animus", name, identities.map(({ keys }) => keys.publicKey)],
    read: async (lookups) => readAnimusVersions(lookups, await readBiomeHistory(lookups, name), identities),
    isIncomplete: (versions) => versions.at(-1)?.state === "pending",
  });
  return (
    <PageBody narrow>
      <QueryView query={query} what="the Animus">
        {(versions) =>
          owner ? (
            <InstructionsEditor home={animusTarget(owner, name)} versions={versions} description={ABOUT} />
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
