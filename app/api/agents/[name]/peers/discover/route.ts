export { discoverPeerRoute as POST } from "@/lib/server/routes/peers";
