export { testAlertChannelRoute as POST } from "@/lib/server/routes/alerts";
