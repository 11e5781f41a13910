import { startLoopbackServer } from "@/lib/loopback.fixture";

/** A chat-completions server. `answer` gives the assistant's message for a request, or an HTTP error. */
export async function startModel(answer) {
  const server = await startLoopbackServer(async ({ json }) => {
    if (!json) return { status: 404, json: {} };
    const { call, usage, ...message } = await answer(json);
    if (message.status) return message;
    const [name, input] = call ?? [];
    const id = `call-${json.messages.length}`;
    const tool_calls = call && [
      { id, type: "function", function: { name, arguments: JSON.stringify(input) } },
    ];
    return {
      usage: usage && {
        prompt_tokens: usage[0],
        completion_tokens: usage[1],
        total_tokens: usage[0] + usage[1],
      },
      choices: [{ message: { ...message, tool_calls }, finish_reason: call ? "tool_calls" : "stop" }],
    };
  });
  return { url: `${server.url}/v1`, posts: () => server.requests.flatMap(({ json }) => json || []) };
}

/** A model that calls one tool, and then quotes the result. */
export const callingOnce =
  (name, input) =>
  ({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === "tool"
      ? { content: `It said: ${content}` }
      : { content: "One moment.", call: [name, input] };
  };
