export { allowedRoute as GET } from "@/lib/server/routes/network";
