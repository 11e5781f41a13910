import { type Part, partSchema } from "../task/message";
import { looseRecord } from "./lenient";

/** A message part from a peer, classified as content, reasoning, a tool step, or unreadable. */
export type PeerPart =
  | { kind: "content"; part: Part }
  | { kind: "reasoning" }
  | { kind: "tool"; part: Part }
  | { kind: "unreadable"; name: string };

const REASONING = /^(thoughts?|thinking|reasoning|redacted_thinking)$/i;
const REASONING_FLAG = /^(\w+[_.]|is)?(thought|thinking|reasoning)$/i;
const TOOL_STEP = /^(function_(call|response)|tool_(call|result|use)|executable_code|code_execution_result)$/;

const typesIn = (metadata: Record<string, unknown>): string[] =>
  Object.entries(metadata).flatMap(([key, value]) =>
    /(type|kind)$/i.test(key) && typeof value === "string" ? value : [],
  );

/** ADK writes `adk_thought: true`, and Pydantic AI `type: "thinking"`. */
export function hasReasoningFlag(metadata: unknown): boolean {
  const fields = looseRecord.parse(metadata);
  const setFlags = Object.keys(fields).filter((key) => fields[key] === true || fields[key] === "true");
  return setFlags.some((key) => REASONING_FLAG.test(key)) || typesIn(fields).some(isReasoningName);
}

export const isReasoningName = (name: string): boolean => REASONING.test(name);

/** LangGraph puts a model's list of content blocks where a part's text belongs. */
function parseBlock(block: unknown): PeerPart[] {
  if (typeof block === "string") return [{ kind: "content", part: { text: block } }];
  const { type, text } = looseRecord.parse(block);
  if (TOOL_STEP.test(String(type))) return [{ kind: "tool", part: { data: block } }];
  return parsePeerPart({ type, text: typeof text === "string" ? text : undefined });
}

/** Parses a part of any dialect. `protoJson` means 0.3's REST binding, which nests data a level deeper. */
export function parsePeerPart(value: unknown, protoJson = false): PeerPart[] {
  const own = looseRecord.parse(value);
  const type = own.kind ?? own.type;
  if (hasReasoningFlag(own.metadata) || hasReasoningFlag({ type, thought: own.thought }))
    return [{ kind: "reasoning" }];
  if (Array.isArray(own.text)) return own.text.flatMap(parseBlock);

  // A2A 1.0 puts a file's fields in the part itself. The other dialects put them in `file`.
  const file = looseRecord.parse(own.file);
  const firstString = (...given: unknown[]) =>
    given.find((each): each is string => typeof each === "string" && each !== "");
  const filename = firstString(own.filename, file.name);
  const mediaType = firstString(own.mediaType, own.media_type, file.mimeType, file.mime_type);
  const contents = Object.entries({
    text: own.text,
    data: protoJson ? (looseRecord.parse(own.data).data ?? own.data) : own.data,
    raw: own.raw ?? file.bytes ?? file.fileWithBytes,
    url: own.url ?? file.uri ?? file.fileWithUri,
  }).filter(([, content]) => content !== undefined && content !== null);
  // Some servers write the fields that a part does not use as empty strings.
  const filled = contents.filter(([, content]) => content !== "");
  const given = filled.length > 0 ? filled : contents.slice(0, 1);
  const name = filename
    ? `the file ${filename}`
    : `a part of the type ${firstString(mediaType, type) ?? "unknown"}`;
  const unreadable: PeerPart = { kind: "unreadable", name: name.slice(0, 200) };
  if (given.length === 0) return type === "text" ? [] : [unreadable];

  const isToolStep = typesIn(looseRecord.parse(own.metadata)).some((each) => TOOL_STEP.test(each));
  return given.map(([field, content]) => {
    // A text with a file's name is a file, and must not be joined into the answer's prose.
    const isTextFile = filename && field === "text" && typeof content === "string";
    const part = partSchema.safeParse({
      ...(isTextFile ? { raw: Buffer.from(content).toString("base64") } : { [field]: content }),
      ...(filename && { filename }),
      ...(mediaType && { mediaType }),
    });
    return part.success ? { kind: isToolStep ? "tool" : "content", part: part.data } : unreadable;
  });
}
