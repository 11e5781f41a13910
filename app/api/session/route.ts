import { type Hex, isHex } from "viem";
import * as z from "zod";
import { signIn, signOut } from "@/lib/server/auth/sessions";
import { parseInput, readJsonRequest, route } from "@/lib/server/http/route";

// A contract account's signature can have any length.
const schema = z.object({ message: z.string().max(2000), signature: z.custom<Hex>(isHex, "expected hex") });

export const POST = route(async (call) => {
  const { message, signature } = parseInput(schema, await readJsonRequest(call.request));
  return signIn(call, message, signature);
});

export const DELETE = route(async (call) => {
  await signOut(call);
  return {};
});
