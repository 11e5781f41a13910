import { getAddress } from "viem";
import * as z from "zod";
import { addressField } from "@/lib/protocol/fields";
import { HttpError, parseInput, readJsonRequest, route } from "@/lib/server/http/route";

const schema = z.object({ address: z.string().trim().pipe(addressField) });

export const POST = route(async ({ request, faucet }) => {
  if (!faucet) throw new HttpError(404, "Only the local network has a faucet.");
  const address = getAddress(parseInput(schema, await readJsonRequest(request)).address.toLowerCase());
  await faucet(address);
  return { address };
});
