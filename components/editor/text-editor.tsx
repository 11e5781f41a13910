import { useState } from "react";
import { JobView, useJob } from "@/components/chain/job";
import { useWriter } from "@/components/chain/use-writer";
import { useDraft } from "@/components/keys/use-draft";
import { Section } from "@/components/shell/page";
import { Markdown } from "@/components/text/markdown";
import { Button } from "@/components/ui/button";
import { inputClass } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Segments } from "@/components/ui/segments";
import { publishTextSteps, type TextHome } from "@/lib/client/texts/publish";
import { type TextVersion, textOf } from "@/lib/client/texts/versions";
import { Diff } from "./diff";
import { VersionList } from "./version-list";

const VIEWS = ["Write", "Preview", "Changes"] as const;

/** `base` is the published text that the edit started from. */
type Draft = { text: string; base: string };

type Props = { home: TextHome; versions: TextVersion[]; about: string };

/** Edits an Anima or an Animus. Key it by the name. */
export function TextEditor({ home, versions, about }: Props) {
  const { what, name, author } = home;
  const [draft, setDraft, saved] = useDraft<Draft>(author.identity, `${what} ${name}`);
  const [view, setView] = useState<(typeof VIEWS)[number]>("Write");
  const job = useJob();
  const writerOf = useWriter(author);

  const published = textOf(versions.at(-1)) ?? "";
  const { text, base } = draft ?? { text: published, base: published };
  const edited = text !== published;
  const conflict = edited && base !== published;

  const edit = (next: string) =>
    setDraft(next === published ? undefined : { text: next, base: edited ? base : published });

  function publish(): void {
    job.start(
      async () => publishTextSteps(home, await writerOf(name), text, published),
      () => setDraft(undefined),
    );
  }

  return (
    <>
      <Section
        title={what}
        about={about}
        action={<Segments options={VIEWS} value={view} onChange={setView} />}
      >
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
            {view === "Preview" ? <Markdown text={text} /> : <Diff before={published} after={text} />}
          </div>
        )}
        {conflict && (
          <>
            <Notice tone="warn">
              The {what} changed while you were editing. Publishing yours would replace this change:
            </Notice>
            <Diff before={base} after={published} />
          </>
        )}
        <JobView job={job} work={edited && { records: 1 }}>
          <div className="flex flex-wrap items-center justify-end gap-2">
            <span role="status" className="mr-auto text-[13px] text-muted">
              {edited
                ? saved
                  ? "Draft saved on this device"
                  : "Not saved: this browser cannot store the draft"
                : versions.length > 0
                  ? "Published"
                  : "Nothing is published yet"}
            </span>
            {edited && <Button onClick={() => setDraft(undefined)}>Discard the draft</Button>}
            <Button look="primary" disabled={!edited || job.busy} onClick={publish}>
              {conflict ? "Publish mine over it" : "Publish"}
            </Button>
          </div>
        </JobView>
      </Section>
      <VersionList
        versions={versions}
        onRestore={(restored) => {
          if (edited && !window.confirm("Replace your draft with this version?")) return;
          setDraft({ text: restored, base: published });
          setView("Changes");
        }}
      />
    </>
  );
}
