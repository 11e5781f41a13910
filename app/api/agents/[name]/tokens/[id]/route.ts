export { revokeTokenRoute as DELETE } from "@/lib/server/routes/endpoint";
