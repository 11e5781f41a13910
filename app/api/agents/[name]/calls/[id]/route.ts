export { awaitPeerCallRoute as GET } from "@/lib/server/routes/peers";
