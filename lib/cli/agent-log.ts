import { formatError } from "@/lib/network/errors";
import type { AgentLog } from "@/lib/runner/agent-log";
import { CANCEL_REASONS, type TurnRequest, type TurnResult } from "@/lib/runner/backend";
import type { UnacceptedSender } from "@/lib/runner/consent/admission";
import { createNotePrinter, escapeControlChars, printNote } from "./output";

/** Prints an agent's log on standard error. In a fleet, each line starts with `agent`, its name. */
export function createAgentLog(agent?: string): AgentLog {
  const prefixed = (text: string) => (agent ? text.replace(/^(?=.)/gm, `${agent}: `) : text);
  const howToAllow = (entry: string) => (agent ? `${entry} to its allow list` : `--allow ${entry}`);
  const onNotice = (text: string) => printNote(prefixed(text));
  // While the console is down, every attempt fails the same way.
  const printError = createNotePrinter();
  return {
    onNotice,
    onError: (error) => printError(prefixed(formatError(error))),
    onLog: (text) => process.stderr.write(prefixed(escapeControlChars(text.replace(/\r\n?/g, "\n")))),
    onStranger: (stranger) => onNotice(describeStranger(stranger, howToAllow)),
    onTurn(request, finish) {
      printError();
      onNotice(describeTurn(request, finish));
    },
  };
}

function describeStranger({ name, owner }: UnacceptedSender, howToAllow: (entry: string) => string): string {
  return owner
    ? `${name} is not accepted under its present owner, ${owner}: that name or this agent's has changed hands. To trust it, accept it in the dashboard, or add ${howToAllow(`${name}=${owner}`)}.`
    : `${name} is not accepted, so its message waits, for up to a week. Accept it in the dashboard, or add ${howToAllow(name)}.`;
}

/** A sealed turn's failure reason may quote the message, so it goes in the sealed reply but is not logged. */
function describeTurn({ taskId, from }: TurnRequest, { state, reason = state }: TurnResult): string {
  const showsReason = !from || CANCEL_REASONS.includes(reason);
  const outcome = state === "completed" ? "replied" : showsReason ? reason.split(/\.(?: |$)/)[0] : state;
  return `${from ? `Message from ${from}` : `Task ${taskId}`}: ${outcome}.`;
}
