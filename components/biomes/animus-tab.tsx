import { Loaded } from "@/components/chain/loaded";
import { useChain } from "@/components/chain/use-chain";
import { TextEditor } from "@/components/editor/text-editor";
import { VersionList } from "@/components/editor/version-list";
import { useAgent, useDesk } from "@/components/keys/desk";
import { PageBody, Section } from "@/components/shell/page";
import { Markdown } from "@/components/text/markdown";
import { Notice } from "@/components/ui/notice";
import { readBiomeHistory } from "@/lib/client/biomes/history";
import { isValid } from "@/lib/client/pinned";
import { animusOf } from "@/lib/client/texts/publish";
import { readAnimusVersions, type TextVersion } from "@/lib/client/texts/versions";
import type { SoundBiome } from "./use-biomes";

const ABOUT = "The instructions that this biome’s members share. Only they can open them.";

export function AnimusTab({ biome: { name, current } }: { biome: SoundBiome }) {
  const { identities } = useDesk().keyring;
  const owner = useAgent(current.document.ownerEns);
  const query = useChain({
    key: ["animus", name, identities.map(({ keys }) => keys.publicKey)],
    read: async (lookups) => readAnimusVersions(lookups, await readBiomeHistory(lookups, name), identities),
    isIncomplete: (versions) => versions.at(-1)?.state === "pending",
  });
  return (
    <PageBody narrow>
      <Loaded query={query} what="the Animus">
        {(versions) =>
          owner ? (
            <TextEditor home={animusOf(owner, name)} versions={versions} about={ABOUT} />
          ) : (
            <>
              <Section title="Animus" about={ABOUT}>
                <ReadOnly version={versions.at(-1)} />
              </Section>
              <VersionList versions={versions} />
            </>
          )
        }
      </Loaded>
    </PageBody>
  );
}

function ReadOnly({ version }: { version: TextVersion | undefined }) {
  if (!version || version.state === "unset") return <Notice>Its owner has not published one.</Notice>;
  if (!isValid(version)) return <Notice tone="warn">The Animus cannot be shown. {version.detail}</Notice>;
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
