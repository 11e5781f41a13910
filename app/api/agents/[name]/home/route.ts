import { route } from "@/lib/server/http/route";
import {
  editHomeChannelRoute,
  getHomeChannelRoute,
  removeHomeChannelRoute,
  saveHomeChannelRoute,
} from "@/lib/server/notifications/routes";

export const GET = route(getHomeChannelRoute);
export const PUT = route(saveHomeChannelRoute);
export const PATCH = route(editHomeChannelRoute);
export const DELETE = route(removeHomeChannelRoute);
