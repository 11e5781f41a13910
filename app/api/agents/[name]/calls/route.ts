export { callPeerRoute as POST, listPeerCallsRoute as GET } from "@/lib/server/routes/peers";
