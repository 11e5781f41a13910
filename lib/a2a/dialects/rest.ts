import type { JsonRpcRequest } from "./requests";

const TASK = "tasks/(?<id>[^/]+?)";
const CONFIGS = "tasks/(?<taskId>[^/]+)/pushNotificationConfigs";
const CONFIG = `${CONFIGS}/(?<id>[^/]+)`;

// Subscribing is a POST in the specification's text and a GET in its protobuf file, so both are accepted.
const ROUTES = Object.entries({
  SendMessage: "POST message:send",
  SendStreamingMessage: "POST message:stream",
  CancelTask: `POST ${TASK}:cancel`,
  SubscribeToTask: `(?:GET|POST) ${TASK}:subscribe`,
  GetTask: `GET ${TASK}`,
  ListTasks: "GET tasks",
  CreateTaskPushNotificationConfig: `POST ${CONFIGS}`,
  ListTaskPushNotificationConfigs: `GET ${CONFIGS}`,
  GetTaskPushNotificationConfig: `GET ${CONFIG}`,
  DeleteTaskPushNotificationConfig: `DELETE ${CONFIG}`,
  GetExtendedAgentCard: "GET extendedAgentCard",
}).map(([method, route]) => ({ method, pattern: new RegExp(`^${route}$`) }));

/** Converts a REST request to the equivalent JSON-RPC call. `fields` come from its body or query. */
export function restToJsonRpc(verb: string, path: string, fields: object): JsonRpcRequest | undefined {
  for (const { method, pattern } of ROUTES) {
    const match = pattern.exec(`${verb} ${path}`);
    if (match) return { id: null, method, params: { ...fields, ...match.groups } };
  }
  return undefined;
}
