import type { PeerCallView } from "@/lib/api/peers";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { DELEGATE_SHARE } from "@/lib/client/requests/track-requests";
import type { Inbox } from "@/lib/client/sync/inbox";
import { LATEST_POSITION, ownerPairAt } from "@/lib/network/ens/ownership/periods";
import { MAX_DELEGATION_DEPTH, requestThread, turnIdPrefix } from "@/lib/protocol/request";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { deadlineIn } from "@/lib/sdk/ask";
import type { Asker, SentRequest, WaitOptions } from "@/lib/sdk/asker";
import { saveFilesTo } from "@/lib/sdk/node-files";
import type { AskResult } from "@/lib/sdk/types";
import type { OpenSpan, TurnRequest, TurnTrace } from "../backend";
import type { AdmissionRules } from "../consent/rules";
import { readAgentOwnershipPair } from "../consent/scopes";
import type { AgentTools, Contact, Question, ToolAnswer, ToolWaitOptions } from "./agent-tools";
import { listContacts } from "./contacts";
import { formatGuardNotes, formatTaskResult, type PeerClient } from "./peer-client";
import { AskRefusedError, chooseRoute, type Route, readMemberBiomes } from "./routing";

/** These end every turn up the chain, because a model that tried again at each level would multiply the turns. */
export const TOO_DEEP = `Delegation stopped at its depth limit of ${MAX_DELEGATION_DEPTH}. Agents may be asking each other in a loop.`;
const OWN_TEAM = "A member asked its own team during a round, which would be a loop that never ends.";

export type DelegatorHost = {
  client: Pick<AgentClient, "agent" | "readSettings">;
  inbox(): Inbox;
  rules(): Promise<AdmissionRules>;
  asker: Asker;
  peers: Pick<PeerClient, "list" | "start" | "waitForTask" | "cancel" | "filesOf">;
};

type PeerTask = { taskId: string; deadline: number };

/** The tools' one implementation. With `turn`, it asks for that turn, and otherwise for the key's holder. */
export class Delegator implements AgentTools {
  /** Set once this turn has met a loop. It can then ask no more, and must fail. */
  haltReason: string | undefined;
  readonly #sent = new Map<string, SentRequest | PeerTask>();
  readonly #spans = new Map<string, OpenSpan | undefined>();
  readonly #unanswered = new Set<string>();

  constructor(
    readonly host: DelegatorHost,
    readonly turn?: TurnRequest,
    readonly trace?: TurnTrace,
  ) {}

  /** `undefined` unless the turn is for an outside caller. */
  async readReach(): Promise<string[] | undefined> {
    const { caller, reach } = this.turn?.origin ?? {};
    if (caller === undefined) return reach;
    const { callerReach = {} } = await this.host.client.readSettings();
    return (Object.hasOwn(callerReach, caller) && callerReach[caller]) || [];
  }

  async list(): Promise<Contact[]> {
    const context = await this.#readContext();
    return listContacts(this.host.client.agent.network, {
      ...context,
      accepted: context.rules.accepted ?? [],
    });
  }

  async send({ to, text, files, deadline: seconds }: Question): Promise<string> {
    const { origin } = this.turn ?? {};
    if (this.haltReason) throw new AskRefusedError(this.haltReason);
    const context = await this.#readContext();
    const route = chooseRoute(to, context);
    if (origin && origin.depth >= MAX_DELEGATION_DEPTH) this.#halt(TOO_DEEP);
    if (origin?.teams.includes(route.to)) this.#halt(OWN_TEAM);
    if (route.via === "inbox" || route.via === "team") await this.#assertSameOwner(route.to, context.rules);

    const deadline = this.#deadlineFor(seconds);
    const depth = origin && origin.depth + 1;
    const sent =
      route.via === "a2a"
        ? { taskId: (await this.host.peers.start({ peer: route.to, text, depth }, files)).id, deadline }
        : await this.#sendRequest(route, { markdown: text, deadline, reach: context.turn?.reach }, files);
    const id = "taskId" in sent ? sent.taskId : sent.requestId;
    const link = "taskId" in sent ? { taskId: id } : { subject: turnIdPrefix(sent.root ?? "") };
    this.#spans.set(id, this.trace?.startSpan({ kind: "ask", name: route.to, input: text, ...link }));
    this.#sent.set(id, sent);
    this.#unanswered.add(id);
    return id;
  }

  async wait(requestId: string, options: ToolWaitOptions = {}): Promise<ToolAnswer> {
    const sent = this.#sent.get(requestId) ?? (await this.#findEarlier(requestId));
    const result = await ("taskId" in sent
      ? this.#waitForPeer(sent, options)
      : this.#waitForAnswer(sent, options));
    this.#unanswered.delete(requestId);
    this.#spans.get(requestId)?.end(result.state === "failed" ? "failed" : "completed", result.text);
    if (this.turn && result.state === "failed")
      this.haltReason ??= [TOO_DEEP, OWN_TEAM].find((reason) => result.text.includes(reason));
    return { ...result, files: await saveFilesTo(options.saveTo, result.sources) };
  }

  async #waitForAnswer(sent: SentRequest, options: WaitOptions): Promise<ToolAnswer> {
    const { asker, client } = this.host;
    const { files, ...result } = await asker.wait(sent, options);
    return { ...result, sources: files?.map((file) => openSealedFile(client.agent.network.blobs, file)) };
  }

  /** Cancels the requests whose outcome nobody has collected. */
  async cancelUnanswered(): Promise<void> {
    const { asker, peers } = this.host;
    const open = [...this.#unanswered].flatMap((id) => this.#sent.get(id) ?? []);
    this.#unanswered.clear();
    await Promise.all(
      open.map((sent) => ("taskId" in sent ? peers.cancel(sent.taskId) : asker.cancel(sent))),
    );
  }

  #halt(reason: string): never {
    this.haltReason = reason;
    throw new AskRefusedError(reason);
  }

  async #readContext() {
    const { client, inbox } = this.host;
    const { identity } = client.agent;
    await inbox().sync();
    const [rules, peers, reach] = await Promise.all([
      this.host.rules(),
      this.host.peers.list(),
      this.readReach(),
    ]);
    const turn = this.turn && { ...this.turn.origin, from: this.turn.from, biome: this.turn.biome, reach };
    return { self: identity.name, rules, peers, turn, biomes: readMemberBiomes(inbox(), identity) };
  }

  async #assertSameOwner(name: string, rules: AdmissionRules): Promise<void> {
    const [own, other] = await readAgentOwnershipPair(this.host.client.agent, name);
    if (!rules.acceptsOwner(name, ownerPairAt(own, other, LATEST_POSITION)))
      throw new AskRefusedError(`${name} has changed hands since it was accepted, so it is not asked.`);
  }

  #deadlineFor(seconds: number | undefined): number {
    const { deadline = Infinity, memberSeconds } = this.turn?.origin ?? {};
    const left = DELEGATE_SHARE * (deadline - Date.now() / 1000);
    if (left <= 0) throw new AskRefusedError("This turn is past its own deadline, so it can ask no more.");
    return Math.min(deadlineIn(seconds ?? memberSeconds), Math.ceil(Date.now() / 1000 + left));
  }

  #sendRequest(
    route: Route,
    content: { markdown: string; deadline: number; reach?: string[] },
    files: Question["files"],
  ): Promise<SentRequest> {
    const { asker } = this.host;
    if (!this.turn) return asker.send(route.to, content, { files, chainHistory: true });
    const { origin, contextId } = this.turn;
    const teams = origin.teams.length > 0 ? origin.teams : undefined;
    const request = { ...content, teams, parent: origin.id, depth: origin.depth + 1 };
    if (route.via === "feed")
      return asker.send(route.biome, { ...request, to: route.to }, { files, thread: origin.thread });
    // A thread for each context keeps this agent's conversations apart in the other's memory too.
    const thread = route.via === "inbox" ? requestThread("ask", contextId) : undefined;
    return asker.send(route.to, request, { files, thread });
  }

  /** A turn may collect only its own answers. */
  async #findEarlier(requestId: string): Promise<SentRequest | PeerTask> {
    if (this.turn) throw new AskRefusedError(`This turn has sent no request with the id "${requestId}".`);
    return (await this.host.asker.find(requestId)) ?? { taskId: requestId, deadline: deadlineIn() };
  }

  async #waitForPeer({ taskId, deadline }: PeerTask, { signal }: WaitOptions): Promise<ToolAnswer> {
    const view = await this.host.peers.waitForTask(taskId, { timeout: deadline - Date.now() / 1000, signal });
    return { ...toAskResult(view), sources: this.host.peers.filesOf(view) };
  }
}

function toAskResult(view: PeerCallView): AskResult {
  const { id: requestId, peer: from, state, note } = view;
  const ending = state === "working" ? "There was no answer before the deadline." : note;
  const text = [...formatGuardNotes(view), formatTaskResult(view), ending].filter(Boolean).join("\n\n");
  return {
    requestId,
    from,
    text,
    state: state === "completed" || state === "input-required" ? state : "failed",
  };
}
