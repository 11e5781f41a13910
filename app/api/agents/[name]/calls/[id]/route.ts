export { awaitCallRoute as GET } from "@/lib/server/routes/peers";
