export { pauseRoute as PUT } from "@/lib/server/routes/endpoint";
