import { useReadableConversations } from "@/components/session/mail/mail-context";
import { AppLink, ButtonLink } from "@/components/ui/button";
import { DetailItem, DetailList, HashItem } from "@/components/ui/detail-list";
import { formatDuration } from "@/components/ui/duration";
import { Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { Markdown } from "@/components/ui/text/markdown";
import { formatExactTime } from "@/components/ui/time";
import type { TreeNode } from "@/lib/client/activity/tree";
import { type Span, splitTurnId, subjectOf, type Turn, withTurnNumber } from "@/lib/client/activity/turn";
import { formatTokenSplit, SOURCE_STYLES } from "../format";
import { TurnButton } from "./turn-actions";

const LINK_CLASS = "rounded text-accent-ink hover:underline";

export const NodeDetails = ({ node, turns }: { node: TreeNode; turns: Turn[] }) =>
  node.turn ? <TurnDetails turn={node.turn} turns={turns} /> : <SpanDetails span={node.span} />;

function TextBlock({
  title,
  text,
  isCode = false,
}: {
  title: string;
  text: string | undefined;
  isCode?: boolean;
}) {
  if (!text?.trim()) return null;
  return (
    <section aria-label={title} className="space-y-1.5">
      <h3 className="font-medium text-[13px] text-muted">{title}</h3>
      <div
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be focusable
        tabIndex={0}
        className={`max-h-80 overflow-auto rounded-xl border p-3.5 ${isCode ? "bg-panel" : ""}`}
      >
        {isCode ? (
          <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-xs leading-relaxed">{text}</pre>
        ) : (
          <Markdown text={text} />
        )}
      </div>
    </section>
  );
}

function useSourcePath({ id, agent, source, biome, from }: Turn): string | undefined {
  const conversation = useReadableConversations().find(
    (each) => each.agent === agent && each.peer === (biome ?? from),
  );
  if (source === "task") return paths.task(subjectOf(id));
  const message = conversation?.messages.findLast(({ pointer }) => subjectOf(pointer.root) === subjectOf(id));
  return message && paths.message(message);
}

function TurnDetails({ turn, turns }: { turn: Turn; turns: Turn[] }) {
  const {
    id,
    agent,
    source,
    from,
    biome,
    state,
    startedAt,
    beganAt,
    model,
    tokens,
    anima,
    error,
    note,
    detail,
  } = turn;
  const sourcePath = useSourcePath(turn);
  const { firstId, number } = splitTurnId(id);
  const wasRetried = turns.some((each) => each.id === withTurnNumber(firstId, number + 1));
  const actions = (
    <div className="flex flex-wrap items-center gap-2">
      {!wasRetried && <TurnButton turn={turn} />}
      {sourcePath && (
        <ButtonLink size="small" href={sourcePath}>
          Open the {source}
        </ButtonLink>
      )}
    </div>
  );
  return (
    <Section title={`The turn of ${agent}`} description={note} action={actions}>
      <div className="flex flex-wrap gap-x-8 gap-y-4">
        <div className="min-w-0 flex-1 basis-96 space-y-4">
          {error && <Notice tone={state === "failed" ? "warn" : "neutral"}>{error}</Notice>}
          <TextBlock title="Question" text={detail?.prompt} />
          <TextBlock title={state === "completed" ? "Answer" : "Text so far"} text={detail?.text} />
          <TextBlock title="Log" text={detail?.log} isCode />
        </div>
        <div className="w-72 max-w-full">
          <DetailList>
            <DetailItem name="Source">{SOURCE_STYLES[source].label}</DetailItem>
            {from && <DetailItem name="From">{from}</DetailItem>}
            {biome && <DetailItem name="Biome">{biome}</DetailItem>}
            <DetailItem name="Began">{formatExactTime(startedAt / 1000)}</DetailItem>
            {beganAt && (
              <DetailItem name="Waited">{formatDuration(Math.max(0, beganAt - startedAt))}</DetailItem>
            )}
            {model && <DetailItem name="Model">{model}</DetailItem>}
            {tokens && (
              <DetailItem name="Tokens">
                {formatTokenSplit(tokens)}
                {turn.isEstimate && " (estimated)"}
              </DetailItem>
            )}
            {anima && (
              <DetailItem name="Anima">
                <AppLink href={paths.agent(agent, "anima")} className={LINK_CLASS}>
                  Version {anima}
                </AppLink>
              </DetailItem>
            )}
            <HashItem name="Id" value={id} what="turn’s id" />
          </DetailList>
        </div>
      </div>
    </Section>
  );
}

const SPAN_TITLES: Record<Span["kind"], [heading: string, input: string, output: string]> = {
  tool: ["The call to", "Arguments", "Result"],
  approval: ["The approval of", "Action", "Outcome"],
  ask: ["The question to", "Question", "Answer"],
  member: ["The answer of", "Question", "Answer"],
};

function SpanDetails({ span: { kind, name, input, output, taskId } }: { span: Span }) {
  const [heading, inputTitle, outputTitle] = SPAN_TITLES[kind];
  const isCall = kind === "tool" || kind === "approval";
  const action = taskId && (
    <ButtonLink size="small" href={paths.task(taskId)}>
      Open the task
    </ButtonLink>
  );
  return (
    <Section
      title={`${heading} ${name}`}
      description={!isCall && !taskId && "You have no record of its turn, so this is what its messages tell."}
      action={action}
    >
      <TextBlock title={inputTitle} text={input} isCode={isCall} />
      <TextBlock title={outputTitle} text={output} isCode={kind === "tool"} />
    </Section>
  );
}
