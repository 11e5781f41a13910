export { reportRoute as POST } from "@/lib/server/routes/runners";
