import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { defineError } from "@/lib/protocol/errors";

export class FleetFileError extends defineError("FleetFileError", "INVALID_FLEET_FILE") {}

export type KeyPath = PropertyKey[];

const YAML_ADVICE: Record<string, string> = {
  TAB_AS_INDENT: "YAML is indented with spaces, not tabs",
  DUPLICATE_KEY: "this key is listed twice",
  MULTIPLE_DOCS: "the file must be one document, with no second ---",
  BLOCK_AS_IMPLICIT_KEY: "check the indentation, and put a value that has “: ” in quotes",
  MULTILINE_IMPLICIT_KEY: "each line needs a key, a colon and a space",
};

/** Causes that show in the faulty line itself, and that the parser's own codes do not name. */
const LINE_ADVICE: [RegExp, string][] = [
  [/^\s*```/, "remove the ``` lines, which belong to Markdown"],
  [/\u00a0/, "the line has a non-breaking space, so type a plain one in its place"],
  [/[[{,].*[^"']\$\{/, "inside [ ] or { }, a value that names a variable needs quotes"],
];

/** Keys are matched in any letter case, and with or without `-`, `_` and spaces. */
export const foldKey = (key: PropertyKey): string =>
  String(key)
    .toLowerCase()
    .replace(/[\s_-]/g, "");

/** A YAML file's values, all as text, and the line of each. */
export class YamlSource {
  readonly value: unknown;
  readonly #document: Document;
  readonly #lines = new LineCounter();

  constructor(
    readonly name: string,
    text: string,
  ) {
    const lines = text.replace(/\r\n?/g, "\n");
    // Every value is read as text, or the model 3.10 and the key 0123e4 would become numbers.
    this.#document = parseDocument(lines, { schema: "failsafe", merge: true, lineCounter: this.#lines });
    // A warning is an unknown tag, such as `!env KEY`, whose value would be read as plain text.
    const [error] = [...this.#document.errors, ...this.#document.warnings];
    if (error) {
      const { line } = this.#lines.linePos(error.pos[0]);
      const source = lines.split("\n")[line - 1] ?? "";
      // The library's own message quotes the line, which may hold a secret.
      const advice =
        LINE_ADVICE.find(([pattern]) => pattern.test(source))?.[1] ??
        YAML_ADVICE[error.code] ??
        error.code.toLowerCase().replaceAll("_", " ");
      throw new FleetFileError(`${name}, line ${line}: this is not valid YAML (${advice}).`);
    }
    try {
      this.value = this.#document.toJS();
    } catch (cause) {
      throw new FleetFileError(`${name}: an alias (*name) has no anchor, or is expanded too often.`, {
        cause,
      });
    }
  }

  /** Throws, naming the line of the key at `path`, or of the nearest key above it that the file has. */
  fail(path: KeyPath, problem: string): never {
    throw new FleetFileError(`${this.name}, line ${this.#lineOf(path)}: ${problem}`);
  }

  #lineOf(path: KeyPath): number {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.#document);
      const pairs = isMap(node) ? node.items : [];
      const keyOf = ({ key }: { key: unknown }) => `${isScalar(key) ? String(key.value) : ""}`;
      const pair =
        pairs.find((each) => keyOf(each) === step) ??
        pairs.find((each) => foldKey(keyOf(each)) === foldKey(step));
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      const marker = pair?.key ?? item;
      if (!isNode(marker)) break;
      offset = marker.range?.[0] ?? offset;
      node = pair ? pair.value : item;
    }
    return this.#lines.linePos(offset).line;
  }
}
