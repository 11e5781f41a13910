export {
  editPeerRoute as PATCH,
  listPeersRoute as GET,
  removePeerRoute as DELETE,
  savePeersRoute as POST,
} from "@/lib/server/routes/peers";
