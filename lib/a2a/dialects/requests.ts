import * as z from "zod";
import { bytesField, idField, metadataField, partListSchema, partSchema } from "../task/message";
import { WIRE_STATES } from "./wire-task";

// The A2A SDK's codecs coerce bad input (a number to a string, an unknown role to none), so these schemas
// validate each request first.

/** Protobuf's JSON accepts a field in camelCase or snake_case, and treats `null` as unset. */
const proto = <T extends z.core.$ZodLooseShape>(shape: T) => z.preprocess(canonical, z.object(shape));

const camelCase = (name: string) => name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

function canonical(value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([name, member]) => [camelCase(name), member]));
}

const optionalId = z.union([z.literal(""), idField], "expected up to 256 printable characters").optional();
const digits = z.string().regex(/^-?\d{1,9}$/);
const count = z.union([z.int(), digits.transform(Number)], "expected a whole number");
const historyLength = count.pipe(z.int().min(0)).optional();
const flag = z.union([z.boolean(), z.stringbool()], "expected true or false").optional();
const names = z.array(z.string()).max(100).optional();
const headerValue = z.string().regex(/^[\x20-\x7e]{0,4096}$/, "expected printable ASCII");
const metadata = metadataField.optional();

const webhook = {
  id: optionalId,
  url: z
    .url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" })
    .max(2048),
  token: headerValue.optional(),
};

const messageFields = {
  messageId: idField,
  taskId: optionalId,
  contextId: optionalId,
  metadata,
  extensions: names,
  referenceTaskIds: names,
};

const pushConfig = {
  ...webhook,
  authentication: proto({ scheme: headerValue.optional(), credentials: headerValue.optional() }).optional(),
};

const send = proto({
  message: proto({
    ...messageFields,
    role: z.literal(["ROLE_USER", 1], 'expected "ROLE_USER"'),
    parts: partListSchema(z.preprocess(canonical, partSchema)),
  }),
  configuration: proto({
    taskPushNotificationConfig: proto(pushConfig).optional(),
    historyLength,
    returnImmediately: flag,
  }).optional(),
});

const list = proto({
  contextId: optionalId,
  status: z
    .enum([...Object.values(WIRE_STATES), "TASK_STATE_UNSPECIFIED", "TASK_STATE_AUTH_REQUIRED"])
    .optional(),
  pageSize: count.pipe(z.int().min(1).max(100)).optional(),
  pageToken: z
    .string()
    .regex(/^(\d{1,15}_[\w-]{36})?$/, "not a page token from this agent")
    .optional(),
  historyLength,
  statusTimestampAfter: z.iso.datetime({ offset: true }).optional(),
  includeArtifacts: flag,
});

const file03 = proto({
  bytes: bytesField.optional(),
  uri: z.string().optional(),
  name: z.string().optional(),
  mimeType: z.string().optional(),
}).refine(({ bytes, uri }) => (bytes === undefined) !== (uri === undefined), "expected either bytes or uri");

/** The legacy dialect says `type` where 0.3 says `kind`. */
const part03 = z.preprocess(
  (part) =>
    part && typeof part === "object" && "type" in part
      ? { kind: part.type, ...(canonical(part) ?? {}) }
      : canonical(part),
  z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("text"), text: z.string(), metadata }),
    z.object({ kind: z.literal("file"), file: file03, metadata }),
    z.object({ kind: z.literal("data"), data: metadataField, metadata }),
  ]),
);

const role03 = z.literal("user", 'expected "user"');
const parts03 = partListSchema(part03);

const pushConfig03 = proto({
  ...webhook,
  authentication: proto({
    schemes: z.array(headerValue).max(10),
    credentials: headerValue.optional(),
  }).optional(),
});

const send03 = proto({
  message: proto({ ...messageFields, role: role03, parts: parts03 }),
  configuration: proto({
    pushNotificationConfig: pushConfig03.optional(),
    historyLength,
    // The A2A SDK would treat a missing value as false.
    blocking: z.boolean().default(true),
  }).optional(),
});

/** Converts `tasks/send`, which has a client-chosen task id and no message id, to 0.3's `message/send`. */
const sendLegacy = proto({
  id: idField.optional(),
  message: proto({ role: role03.default("user"), parts: parts03, metadata }),
}).transform(({ id = crypto.randomUUID(), message }) => ({
  message: { ...message, messageId: crypto.randomUUID(), contextId: id },
}));

const taskParams = proto({ id: idField, historyLength });
const configParams = proto({ taskId: idField, id: idField });
const configParams03 = proto({ id: idField, pushNotificationConfigId: optionalId });
const noParams = z.object({});

type Method = {
  version: "1.0" | "0.3";
  params: z.ZodType<unknown>;
  /** The method carries a message, so it counts against the stricter rate limit. */
  sendsMessage: boolean;
};

const methodsOf = (version: Method["version"], schemas: Record<string, z.ZodType<unknown>>) =>
  Object.entries(schemas).map(([name, params]): [string, Method] => [
    name,
    { version, params, sendsMessage: params === send || params === send03 || params === sendLegacy },
  ]);

export const LEGACY_SEND_METHOD = "tasks/send";

/** Every JSON-RPC method. No name is in two versions, so the name identifies the dialect. */
export const A2A_METHODS = new Map([
  ...methodsOf("1.0", {
    SendMessage: send,
    SendStreamingMessage: send,
    GetTask: taskParams,
    ListTasks: list,
    CancelTask: taskParams,
    SubscribeToTask: taskParams,
    CreateTaskPushNotificationConfig: proto({ ...pushConfig, taskId: idField }),
    GetTaskPushNotificationConfig: configParams,
    ListTaskPushNotificationConfigs: proto({ taskId: idField }),
    DeleteTaskPushNotificationConfig: configParams,
    GetExtendedAgentCard: noParams,
  }),
  ...methodsOf("0.3", {
    "message/send": send03,
    "message/stream": send03,
    [LEGACY_SEND_METHOD]: sendLegacy,
    "tasks/get": taskParams,
    "tasks/cancel": taskParams,
    "tasks/resubscribe": taskParams,
    "tasks/pushNotificationConfig/set": proto({ taskId: idField, pushNotificationConfig: pushConfig03 }),
    "tasks/pushNotificationConfig/get": configParams03,
    "tasks/pushNotificationConfig/list": configParams03,
    "tasks/pushNotificationConfig/delete": proto({ id: idField, pushNotificationConfigId: idField }),
    "agent/getAuthenticatedExtendedCard": noParams,
  }),
]);

export const jsonRpcIdSchema = z.union([z.string().max(1000), z.int(), z.null()]);
export type JsonRpcId = z.infer<typeof jsonRpcIdSchema>;

export const jsonRpcRequestSchema = z.object({
  jsonrpc: z.literal("2.0"),
  id: jsonRpcIdSchema.default(null),
  method: z.string(),
  params: z.unknown().optional(),
});
export type JsonRpcRequest = Omit<z.infer<typeof jsonRpcRequestSchema>, "jsonrpc">;

/** Shortens `1.0.0` to `1.0`. An empty header counts as no version. */
export const majorMinor = (version: string | null): string | undefined =>
  version?.trim().split(".").slice(0, 2).join(".") || undefined;
