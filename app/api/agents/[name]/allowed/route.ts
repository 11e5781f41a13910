export { nameAllowedRoute as GET } from "@/lib/server/routes/network";
