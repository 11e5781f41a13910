export { eventsRoute as POST } from "@/lib/server/routes/events";
