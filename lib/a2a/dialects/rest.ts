import type { Rpc } from "./requests";

const TASK = "tasks/(?<id>[^/]+?)";
const CONFIGS = "tasks/(?<taskId>[^/]+)/pushNotificationConfigs";
const CONFIG = `${CONFIGS}/(?<id>[^/]+)`;

// The specification's text has a POST for subscribing, and its protobuf file a GET.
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

/** The JSON-RPC call that a REST request stands for. `fields` are those of its body or its query. */
export function restAsRpc(verb: string, path: string, fields: object): Rpc | undefined {
  for (const { method, pattern } of ROUTES) {
    const match = pattern.exec(`${verb} ${path}`);
    if (match) return { id: null, method, params: { ...fields, ...match.groups } };
  }
  return undefined;
}
