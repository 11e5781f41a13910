import { formatError } from "@/lib/network/errors";
import { HermesError } from "@/lib/protocol/errors";
import type { Backend } from "../backend";
import { MODEL_INPUT_MODES } from "./attachments";
import type { ChatBackendOptions } from "./chat/completion";
import { listModels, type ModelServer } from "./chat/http";

/** The API's base URL, from an address with or without `/v1` or `/chat/completions`. */
export const toApiBaseUrl = (url: URL): string =>
  url.origin + (url.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1");

/** Returns the server's model if it has exactly one. Otherwise throws, to ask the user to set `option`. */
export async function findOnlyModel(server: ModelServer, option = "--model"): Promise<string> {
  const ids = await listModels(server).catch((error: unknown) => {
    const advice = `If the server has no list, name one with ${option}.`;
    throw new HermesError("MODEL_REQUIRED", `The models cannot be listed. ${formatError(error)} ${advice}`);
  });
  if (ids[0] && ids.length === 1) return ids[0];
  const choices = ids.length > 0 ? ` The server has ${ids.slice(0, 8).join(", ")}.` : "";
  throw new HermesError("MODEL_REQUIRED", `Name a model with ${option}.${choices}`);
}

/** Answers each turn with a chat-completions server. The AI SDK is large, so it is loaded on first use. */
export function openAiBackend(options: ChatBackendOptions): Backend {
  let backend: Promise<Backend> | undefined;
  return {
    inputModes: MODEL_INPUT_MODES,
    async runTurn(input, turnContext) {
      backend ??= import("./chat/completion").then(({ ChatBackend }) => new ChatBackend(options));
      return (await backend).runTurn(input, turnContext);
    },
    close: async () => (await backend)?.close?.(),
  };
}
