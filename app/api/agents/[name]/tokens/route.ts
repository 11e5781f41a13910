export { createTokenRoute as POST } from "@/lib/server/routes/endpoint";
