export {
  editHomeChannelRoute as PATCH,
  readHomeChannelRoute as GET,
  removeHomeChannelRoute as DELETE,
  saveHomeChannelRoute as PUT,
} from "@/lib/server/routes/home-channel";
