// Carries the depth of a delegation in a part's metadata, so that a loop of A2A calls meets the limit too.
import * as z from "zod";
import { MAX_DELEGATION_DEPTH } from "@/lib/protocol/request";
import type { Part } from "./message";

const depthField = z.int().min(0).catch(0);

export const withDepth = (part: Part, hermesDepth: number | undefined): Part =>
  hermesDepth ? { ...part, metadata: { ...part.metadata, hermesDepth } } : part;

export const readDepth = ([first]: Part[]): number =>
  Math.min(depthField.parse(first?.metadata?.hermesDepth), MAX_DELEGATION_DEPTH);
