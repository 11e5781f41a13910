export { rpcRoute as POST } from "@/lib/server/routes/network";
