export { nonceRoute as POST } from "@/lib/server/routes/account";
