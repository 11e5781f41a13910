export { callPeerRoute as POST, listCallsRoute as GET } from "@/lib/server/routes/peers";
