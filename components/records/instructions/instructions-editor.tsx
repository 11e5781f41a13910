import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useDraft } from "@/components/session/hooks/use-draft";
import { ActionButton, RetryButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { inputClass } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { SegmentedControl } from "@/components/ui/segmented-control";
import { Markdown } from "@/components/ui/text/markdown";
import { retryMissingBlobs } from "@/lib/client/chain/document-loader";
import { isValidVersion } from "@/lib/client/chain/record-versions";
import { latestInstructionsEdit } from "@/lib/client/instructions/conflicts";
import type { InstructionsVersion } from "@/lib/client/instructions/versions";
import type { InstructionsTarget } from "@/lib/client/record-queue/publish-instructions";
import type { RecordWrite } from "@/lib/client/records/writes";
import { assertTextSize } from "@/lib/protocol/limits";
import { RecordJobView, useRecordJob } from "../record-job";
import { TextDiff } from "./text-diff";
import { InstructionsVersionList } from "./version-list";

const VIEWS = ["Write", "Preview", "Changes"] as const;

/** `base` is the published text that the edit started from. */
type InstructionsDraft = { text: string; base: string };

type Props = { target: InstructionsTarget; versions: InstructionsVersion[]; description: string };

/** Edits an Anima or an Animus. Pass the agent's or biome's name as its React `key`. */
export function InstructionsEditor(props: Props) {
  const { target, versions } = props;
  const queries = useQueryClient();
  const [replacing, setReplacing] = useState(false);
  const { unreadable } = latestInstructionsEdit(versions);
  function retry(): Promise<void> {
    retryMissingBlobs();
    return queries.invalidateQueries({ queryKey: ["chain"] });
  }
  if (!unreadable || replacing) return <Editor {...props} />;
  const actions = (
    <>
      <RetryButton onRetry={retry} />
      <Button size="small" onClick={() => setReplacing(true)}>
        Write a new one
      </Button>
    </>
  );
  return (
    <>
      <Section title={target.what} description={props.description}>
        <Notice tone="bad" action={actions}>
          The {target.what} could not be loaded. {unreadable}
        </Notice>
      </Section>
      <InstructionsVersionList versions={versions} />
    </>
  );
}

/** Returns why the published version cannot be shown, or `undefined` if there is no problem. */
function explainUnreadable(versions: InstructionsVersion[]): string | undefined {
  const last = versions.at(-1);
  const { text, unreadable } = latestInstructionsEdit(versions);
  if (unreadable || !last || last.state === "unset" || text !== undefined) return unreadable;
  return isValidVersion(last) ? "It is sealed with a key that this agent does not have." : last.detail;
}

function Editor({ target, versions, description }: Props) {
  const { what, name, author } = target;
  const { identity } = author;
  const id = `${what} ${name}`;
  const [draft, setDraft, saved] = useDraft<InstructionsDraft>(identity, id);
  const [view, setView] = useState<(typeof VIEWS)[number]>("Write");

  const { text: current, unreadable } = latestInstructionsEdit(versions);
  const published = current ?? "";
  const problem = explainUnreadable(versions);
  const { text, base } = draft ?? { text: published, base: published };
  const edited = text !== published;
  function prepareWrite(): RecordWrite {
    assertTextSize(text);
    const basedOn = unreadable ? undefined : published;
    return { kind: "text", what, name, agent: identity.name, text, basedOn };
  }
  const job = useRecordJob(id, prepareWrite, { owner: identity });
  const conflict = edited && base !== published && !unreadable && !job.busy;
  const draftStatus = saved ? "Draft saved on this device" : "Not saved: this browser cannot store the draft";
  const publishedStatus = current !== undefined ? "Published" : !problem && "Nothing is published yet";

  const edit = (next: string) =>
    setDraft(next === published ? undefined : { text: next, base: edited ? base : published });

  function restore(restored: string): void {
    if (edited && !window.confirm("Replace your draft with this version?")) return;
    setDraft({ text: restored, base: published });
    setView("Changes");
  }

  return (
    <>
      <Section
        title={what}
        description={description}
        action={<SegmentedControl options={VIEWS} value={view} onChange={setView} />}
      >
        {problem && (
          <Notice tone="warn">
            The published {what} cannot be shown, and publishing replaces it. {problem}
          </Notice>
        )}
        {view === "Write" ? (
          <textarea
            aria-label={`${what} text`}
            placeholder={"# Who you are\n\nWrite the instructions in Markdown."}
            value={text}
            readOnly={job.busy}
            onChange={(event) => edit(event.target.value)}
            className={`${inputClass} block min-h-72 py-2.5 font-mono leading-6 sm:text-[13px]`}
          />
        ) : (
          <div className="min-h-72 rounded-lg border p-4">
            {view === "Preview" ? <Markdown text={text} /> : <TextDiff before={published} after={text} />}
          </div>
        )}
        {conflict && (
          <>
            <Notice tone="warn">
              The {what} changed while you were editing. Publishing yours would replace this change:
            </Notice>
            <TextDiff before={base} after={published} />
          </>
        )}
        <RecordJobView job={job} work={edited && { records: 2 }}>
          <div className="flex flex-wrap items-center justify-end gap-2">
            <span role="status" className="mr-auto text-[13px] text-muted">
              {edited ? draftStatus : publishedStatus}
            </span>
            {edited && <Button onClick={() => setDraft(undefined)}>Discard the draft</Button>}
            <ActionButton action={job} variant="primary" disabled={!edited || job.busy}>
              {conflict ? "Publish mine over it" : "Publish"}
            </ActionButton>
          </div>
        </RecordJobView>
      </Section>
      <InstructionsVersionList versions={versions} onRestore={job.busy ? undefined : restore} />
    </>
  );
}
