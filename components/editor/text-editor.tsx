import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { JobView, useJob } from "@/components/chain/job";
import { useDraft } from "@/components/keys/use-draft";
import { Section } from "@/components/shell/page";
import { Markdown } from "@/components/text/markdown";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { inputClass } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Segments } from "@/components/ui/segments";
import { useAction } from "@/components/ui/use-action";
import { isValid } from "@/lib/client/pinned";
import { retryMissingBlobs } from "@/lib/client/pinned-blobs";
import { latestEdit } from "@/lib/client/texts/crossings";
import type { TextHome } from "@/lib/client/texts/publish";
import type { TextVersion } from "@/lib/client/texts/versions";
import { assertTextFits } from "@/lib/protocol/limits";
import { Diff } from "./diff";
import { VersionList } from "./version-list";

const VIEWS = ["Write", "Preview", "Changes"] as const;

/** `base` is the published text that the edit started from. */
type Draft = { text: string; base: string };

type Props = { home: TextHome; versions: TextVersion[]; about: string };

/** Edits an Anima or an Animus. Pass the agent's or biome's name as its React `key`. */
export function TextEditor(props: Props) {
  const { home, versions } = props;
  const queries = useQueryClient();
  const [replacing, setReplacing] = useState(false);
  const { unreadable } = latestEdit(versions);
  const retry = useAction(() => {
    retryMissingBlobs();
    return queries.invalidateQueries({ queryKey: ["chain"] });
  });
  if (!unreadable || replacing) return <Editor {...props} />;
  const actions = (
    <>
      <Button size="small" disabled={retry.pending} onClick={() => retry.run()}>
        Try again
      </Button>
      <Button size="small" onClick={() => setReplacing(true)}>
        Write a new one
      </Button>
    </>
  );
  return (
    <>
      <Section title={home.what} about={props.about}>
        <Notice tone="bad" action={actions}>
          The {home.what} could not be loaded. {unreadable}
        </Notice>
      </Section>
      <VersionList versions={versions} />
    </>
  );
}

/** Returns why the published version cannot be shown, or `undefined` if there is no problem. */
function whyNotShown(versions: TextVersion[]): string | undefined {
  const last = versions.at(-1);
  const { text, unreadable } = latestEdit(versions);
  if (unreadable || !last || last.state === "unset" || text !== undefined) return unreadable;
  return isValid(last) ? "It is sealed with a key that this agent does not have." : last.detail;
}

function Editor({ home, versions, about }: Props) {
  const { what, name, author } = home;
  const { identity } = author;
  const id = `${what} ${name}`;
  const [draft, setDraft, saved] = useDraft<Draft>(identity, id);
  const [view, setView] = useState<(typeof VIEWS)[number]>("Write");

  const { text: current, unreadable } = latestEdit(versions);
  const published = current ?? "";
  const problem = whyNotShown(versions);
  const { text, base } = draft ?? { text: published, base: published };
  const edited = text !== published;
  const job = useJob(
    id,
    () => {
      assertTextFits(text);
      return {
        kind: "text",
        what,
        name,
        agent: identity.name,
        text,
        basedOn: unreadable ? undefined : published,
      };
    },
    { owner: identity },
  );
  const conflict = edited && base !== published && !unreadable && !job.busy;

  const edit = (next: string) =>
    setDraft(next === published ? undefined : { text: next, base: edited ? base : published });

  return (
    <>
      <Section
        title={what}
        about={about}
        action={<Segments options={VIEWS} value={view} onChange={setView} />}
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
        <JobView job={job} work={edited && { records: 2 }}>
          <div className="flex flex-wrap items-center justify-end gap-2">
            <span role="status" className="mr-auto text-[13px] text-muted">
              {edited
                ? saved
                  ? "Draft saved on this device"
                  : "Not saved: this browser cannot store the draft"
                : current !== undefined
                  ? "Published"
                  : !problem && "Nothing is published yet"}
            </span>
            {edited && <Button onClick={() => setDraft(undefined)}>Discard the draft</Button>}
            <ActionButton action={job} look="primary" disabled={!edited || job.busy}>
              {conflict ? "Publish mine over it" : "Publish"}
            </ActionButton>
          </div>
        </JobView>
      </Section>
      <VersionList
        versions={versions}
        onRestore={
          job.busy
            ? undefined
            : (restored) => {
                if (edited && !window.confirm("Replace your draft with this version?")) return;
                setDraft({ text: restored, base: published });
                setView("Changes");
              }
        }
      />
    </>
  );
}
