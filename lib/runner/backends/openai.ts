import { formatError } from "@/lib/network/errors";
import type { Backend } from "../backend";
import type { ChatBackendOptions } from "./chat/completion";
import type { ModelServer } from "./chat/http";

// The modules in chat/ are imported on first use, so that other back ends do not load the AI SDK.

/** The API's base URL, from an address with or without `/v1` or `/chat/completions`. */
export function toApiBaseUrl(url: URL): string {
  return url.origin + (url.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1");
}

/** Returns the server's model if it has exactly one. Otherwise throws, to ask the user for `--model`. */
export async function findOnlyModel(server: ModelServer): Promise<string> {
  const ids = await (await import("./chat/http")).listModels(server).catch((error: unknown) => {
    throw new Error(
      `The models cannot be listed. ${formatError(error)} If the server has no list, name one with --model.`,
    );
  });
  if (ids[0] && ids.length === 1) return ids[0];
  throw new Error(
    `Name a model with --model.${ids.length > 0 ? ` The server has ${ids.slice(0, 8).join(", ")}.` : ""}`,
  );
}

/** Answers each turn with a chat-completions server. */
export function openAiBackend(options: ChatBackendOptions): Backend {
  let backend: Promise<Backend> | undefined;
  return {
    async runTurn(input, turnContext) {
      backend ??= import("./chat/completion").then(({ ChatBackend }) => new ChatBackend(options));
      return (await backend).runTurn(input, turnContext);
    },
  };
}
