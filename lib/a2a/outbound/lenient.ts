// Schemas that never fail, because one malformed field must not make a peer's whole card or part unreadable.
import * as z from "zod";

export const looseText = z.string().catch("");
export const looseRecord = z.record(z.string(), z.unknown()).catch({});
export const looseList = <T>(member: z.ZodType<T>) => z.array(member).catch([]);
