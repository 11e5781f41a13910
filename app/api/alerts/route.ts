export { subscribeAlertsRoute as POST } from "@/lib/server/routes/alerts";
