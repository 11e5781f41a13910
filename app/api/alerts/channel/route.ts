export { saveAlertChannelRoute as POST } from "@/lib/server/routes/alerts";
