export { faucetRoute as POST } from "@/lib/server/routes/network";
