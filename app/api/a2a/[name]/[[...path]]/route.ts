export {
  a2aDeleteRoute as DELETE,
  a2aGetRoute as GET,
  a2aPostRoute as POST,
} from "@/lib/server/routes/endpoint";
