import {
  editHomeChannelRoute,
  getHomeChannelRoute,
  removeHomeChannelRoute,
  saveHomeChannelRoute,
} from "@/lib/server/home/routes";
import { route } from "@/lib/server/route";

export const GET = route(getHomeChannelRoute);
export const PUT = route(saveHomeChannelRoute);
export const PATCH = route(editHomeChannelRoute);
export const DELETE = route(removeHomeChannelRoute);
