import { Lock } from "lucide-react";
import { useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Section } from "@/components/ui/page-layout";
import { RowList } from "@/components/ui/table";
import { RelativeTime } from "@/components/ui/time";
import { isValidVersion } from "@/lib/client/chain/record-versions";
import { type InstructionsVersion, instructionsTextOf } from "@/lib/client/instructions/versions";
import { TextDiff } from "./text-diff";

type Props = {
  versions: InstructionsVersion[];
  /** Omitted for a reader who cannot publish. */
  onRestore?: (text: string) => void;
};

export function InstructionsVersionList({ versions, onRestore }: Props) {
  const [compared, setCompared] = useState<number>();
  if (versions.length === 0) return null;
  const rows = versions.map((version, index) => ({
    version,
    number: index + 1,
    text: instructionsTextOf(version),
    before: instructionsTextOf(versions[index - 1]),
  }));
  const open = rows.find(({ number }) => number === compared);
  const close = () => setCompared(undefined);
  return (
    <Section title="Versions" description="Every value that the record has held.">
      <RowList label="Versions">
        {rows.reverse().map(({ version, number, text, before }) => (
          <li key={number}>
            <span className="font-medium">Version {number}</span>
            {number === versions.length && <Badge tone="accent">Current</Badge>}
            <span className="wrap-anywhere min-w-0 flex-1 basis-40 text-[13px] text-muted">
              {isValidVersion(version) ? (
                <>
                  {text !== undefined && text === before ? "Sealed again" : "Signed"} by {version.signedBy},{" "}
                  <RelativeTime seconds={version.createdAt} />
                </>
              ) : (
                version.detail
              )}
            </span>
            {version.state === "refused" && <Badge tone="bad">Refused</Badge>}
            {isValidVersion(version) && text === undefined && <Badge icon={Lock}>Sealed</Badge>}
            {text !== undefined && (
              <Button size="small" variant="quiet" onClick={() => setCompared(number)}>
                Changes
              </Button>
            )}
            {onRestore && text !== undefined && number < versions.length && (
              <Button size="small" onClick={() => onRestore(text)}>
                Restore
              </Button>
            )}
          </li>
        ))}
      </RowList>
      {open && (
        <Dialog placement="wide" title={`What version ${open.number} changed`} onClose={close}>
          <TextDiff before={open.before ?? ""} after={open.text ?? ""} />
        </Dialog>
      )}
    </Section>
  );
}
