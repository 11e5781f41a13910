import type { Decision } from "@/lib/client/activity/decision";
import type { Turn } from "@/lib/client/activity/turn";
import { formatIsoTime } from "@/lib/client/history/transcript";
import { formatError } from "@/lib/network/errors";
import { AgentActivity, toActivityRecord } from "@/lib/sdk/activity";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import { createNotePrinter, formatMessageBlock, printJson, printLine, printNote } from "../output";

type ActivityOptions = AgentCommandOptions & { follow?: boolean; limit?: number; always?: boolean };

const DONE = {
  stop: "Asked the runner to stop",
  approve: "Approved",
  deny: "Denied",
  retry: "Asked the runner to retry",
};

export async function activityCommand(
  action: Decision["action"] | undefined,
  id: string | undefined,
  options: ActivityOptions,
): Promise<void> {
  if (action && !id) throw new Error(`Name the turn, as in: activity ${action} ID --key FILE.`);
  const activity = new AgentActivity(await openAgentClient(options));
  if (action && id) {
    const turn = await activity.decide(id, action, options);
    if (options.json) printJson({ id: turn.id, action });
    else
      printNote(
        turn.approval && action !== "stop"
          ? `${DONE[action]}: ${turn.approval.title}`
          : `${DONE[action]} turn ${turn.id}.`,
      );
    return;
  }
  const print = (turn: Turn) =>
    options.json ? printJson(toActivityRecord(turn)) : printLine(formatTurn(turn));
  if (options.follow) {
    const note = createNotePrinter();
    await activity.follow(print, {
      ...options,
      onError: (error) => note(`Trying again. ${formatError(error)}`),
    });
    return;
  }
  const { turns } = await activity.list(options);
  if (options.json) printJson(turns.map(toActivityRecord));
  else if (turns.length === 0) printNote("The agent has had no turns yet.");
  else turns.forEach(print);
}

function formatTurn(turn: Turn): string {
  const { id, state, source, from, startedAt, endedAt, model, tokens, question, error, approval } = turn;
  const heading = [
    formatIsoTime(startedAt / 1000),
    id,
    state,
    from ? `${source} from ${from}` : source,
    endedAt !== undefined && `${((endedAt - startedAt) / 1000).toFixed(1)} s`,
    tokens && `${tokens.input + tokens.output} tokens`,
    model?.replace(/\s+/g, " "),
  ];
  const asking = approval && `Waits for approval: ${approval.title}\n${approval.text}`;
  return formatMessageBlock(
    heading,
    [`> ${question.replace(/\s+/g, " ")}`, error, asking].filter(Boolean).join("\n"),
  );
}
