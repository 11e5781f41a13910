export {
  editHomeRoute as PATCH,
  readHomeRoute as GET,
  removeHomeRoute as DELETE,
  saveHomeRoute as PUT,
} from "@/lib/server/routes/home-channel";
