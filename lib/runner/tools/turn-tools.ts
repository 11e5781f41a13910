import type { TurnTools } from "../backend";
import type { OpenTools } from "../scheduler";
import { Delegator, type DelegatorHost } from "./delegator";
import { AskRefusedError } from "./routing";
import type { ToolServer } from "./tool-server";

/** Gives each turn the agent's tools, which last as long as the turn. */
export function createToolOpener(
  host: DelegatorHost,
  server: ToolServer,
  onError: (error: unknown) => void,
): OpenTools {
  return (request, { signal, slot, trace }) => {
    const delegator = new Delegator(host, request, trace);
    const ended = new AbortController();
    const cancelUnanswered = () => void delegator.cancelUnanswered().catch(onError);
    // A process takes a while to die, and those that it asked need not wait for that.
    signal.addEventListener("abort", cancelUnanswered);
    const tools: TurnTools = {
      list: () => delegator.list(),
      async send(question) {
        if (ended.signal.aborted || signal.aborted) throw new AskRefusedError("The turn has ended.");
        const requestId = await delegator.send(question);
        if (ended.signal.aborted || signal.aborted) cancelUnanswered();
        return requestId;
      },
      wait(requestId, options = {}) {
        const stop = AbortSignal.any([signal, ended.signal, options.signal ?? []].flat());
        return slot.releaseDuring(() => delegator.wait(requestId, { ...options, signal: stop }));
      },
      mayAskAnyone: async () => (await delegator.readReach())?.length !== 0,
      openToProgram: () =>
        server.open(`${host.client.agent.identity.name} ${request.contextId}`, tools, ended.signal),
    };
    return {
      tools,
      close() {
        ended.abort();
        cancelUnanswered();
        return delegator.haltReason;
      },
    };
  };
}
