/** The opening and closing tags that models put around their reasoning, in lower case. */
const TAG_PAIRS = new Map([
  ...["think", "thinking", "thought", "reasoning", "seed:think"].map(
    (name) => [`<${name}>`, `</${name}>`] as const,
  ),
  ["[think]", "[/think]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
]);

/** These are also ordinary XML names, so they mark reasoning only as a pair that starts the reply. */
const COMMON_WORD = /thinking|thought|reasoning/;

const FENCE = "```";
const TOKEN = new RegExp(
  [FENCE, ...[...TAG_PAIRS].flat()].map((token) => token.replace(/[|[\]]/g, "\\$&")).join("|"),
  "gi",
);
const TOKEN_START = /[<[◁`]/;
/** Enough for the longest token and the characters after it that decide what it means. */
const LOOKAHEAD = 34;
const LOOKBEHIND = 8;

/**
 * Strips reasoning from a model's streamed text.
 *
 * Some chat templates write the opening tag into the prompt, so the reply starts with untagged reasoning that
 * only a closing tag reveals. Text is therefore held until that tag, or `stopHolding`. A tag that the answer
 * only mentions, in code or in a sentence, is kept. The AI SDK's `extractReasoningMiddleware` does neither.
 */
export class ReasoningFilter {
  sawReasoning = false;
  /** Whether the text had reasoning with no opening tag. */
  sawUntaggedReasoning = false;
  /** Whether some untagged reasoning was emitted before its closing tag arrived. */
  leaked = false;
  #holding = true;
  #held = "";
  #started = false;
  #unread = "";
  #before = "";
  #inFence = false;
  #mentionedOpening = false;
  /** Set while inside a block of reasoning. */
  #closingTag: string | undefined;

  constructor(readonly onAnswer: (text: string) => void) {}

  get inReasoning(): boolean {
    return this.#closingTag !== undefined;
  }

  /** Emits the held text, and from now on emits text as it arrives. */
  stopHolding(): void {
    this.#holding = false;
    this.#flush();
  }

  /** Call this when the reasoning is known to be separate from the answer, such as in a field of its own. */
  markReasoningSeparate(): void {
    this.sawReasoning = true;
    this.#holding = false;
  }

  write(text: string): void {
    const all = this.#unread + text;
    const tailAt = Math.max(0, all.length - LOOKAHEAD);
    const undecided = all.slice(tailAt).search(TOKEN_START);
    this.#scan(all, undecided < 0 ? all.length : tailAt + undecided);
  }

  /** Ends the text. With `dropHeld`, text that might be untagged reasoning is not passed on. */
  end({ dropHeld = false } = {}): void {
    this.#scan(this.#unread, this.#unread.length);
    if (this.#holding && dropHeld) this.#held = "";
    this.stopHolding();
  }

  /** Reads the tokens that start before `limit`, and leaves the rest for the next chunk. */
  #scan(text: string, limit: number): void {
    let at = 0;
    for (const { 0: token, index } of text.matchAll(TOKEN)) {
      if (index >= limit) break;
      this.#keep(text.slice(at, index));
      at = index + token.length;
      if (!this.#takeTag(token.toLowerCase(), text.slice(at, at + 2))) this.#keep(token);
    }
    this.#keep(text.slice(at, limit));
    this.#unread = text.slice(Math.max(at, limit));
    this.#flush();
  }

  /** Whether the token starts or ends reasoning. Otherwise it is ordinary text. */
  #takeTag(token: string, after: string): boolean {
    if (this.#closingTag) return token === this.#closingTag && !this.#isMention(after) && this.#close();
    if (token === FENCE) this.#inFence = !this.#inFence;
    if (token === FENCE || this.#inFence) return false;
    const closingTag = TAG_PAIRS.get(token);
    if (closingTag) {
      const opens = COMMON_WORD.test(token)
        ? this.#before.trim() === ""
        : /(^|[\n.!?。])[ \t]*$/.test(this.#before);
      this.#mentionedOpening ||= !opens;
      this.sawReasoning ||= opens;
      if (opens) this.#closingTag = closingTag;
      return opens;
    }
    if (this.#mentionedOpening || this.#isMention(after) || (this.sawReasoning && this.#before.trim()))
      return false;
    if (COMMON_WORD.test(token)) return false;
    this.sawUntaggedReasoning = true;
    this.leaked ||= this.#started;
    this.#held = "";
    return this.#close();
  }

  /** Whether a closing tag is quoted, or stands among the words of a sentence. */
  #isMention(after: string): boolean {
    const quoted = /[`"']$/.test(this.#before) && this.#before.at(-1) === after[0];
    return quoted || (/[a-z,] $/i.test(this.#before) && /^( [a-z]|[.,;:)])/i.test(after));
  }

  #close(): true {
    this.#closingTag = undefined;
    this.#before = "";
    this.markReasoningSeparate();
    return true;
  }

  #keep(text: string): void {
    // Collapse indentation, so that it cannot push the last word out of the lookbehind.
    this.#before = (this.#before + text).replace(/(\s)[ \t]+/g, "$1").slice(-LOOKBEHIND);
    if (!this.#closingTag) this.#held += text;
  }

  #flush(): void {
    if (this.#holding || this.#held === "") return;
    if (!this.#started) {
      const first = this.#held.search(/\S/);
      if (first < 0) return;
      // The gap after the reasoning is not part of the answer, but the first line's indentation is.
      if (this.sawReasoning) this.#held = this.#held.slice(this.#held.lastIndexOf("\n", first) + 1 || first);
    }
    this.#started = true;
    const text = this.#held;
    this.#held = "";
    this.onAnswer(text);
  }
}
