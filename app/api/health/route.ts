export { healthRoute as GET } from "@/lib/server/routes/network";
