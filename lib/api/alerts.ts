// One chat for the alerts of a whole fleet. Each route is a POST, to keep the fleet's key out of URLs.
import * as z from "zod";
import { bytes32Field } from "@/lib/protocol/fields";
import { homeChannelApi, homeChannelSchema } from "./home-channel";
import { agentsQuery } from "./monitor";
import { route } from "./route";

/** `key` is a secret of the wallet's, which names its channel. */
const body = z.object({ key: bytes32Field });
const shared = { query: agentsQuery, body, response: homeChannelApi.read.response };

export const alertsApi = {
  /** Returns the channel. If there is one, the agents' alerts go to it from now on. */
  subscribe: route("POST", "/api/alerts", shared),
  /** A `null` channel turns alerts off. */
  save: route("POST", "/api/alerts/channel", {
    ...shared,
    body: body.extend({ channel: homeChannelSchema.nullable() }),
  }),
  test: route("POST", "/api/alerts/test", { ...shared, response: homeChannelApi.test.response }),
};
