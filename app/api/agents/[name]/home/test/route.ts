export { testHomeChannelRoute as POST } from "@/lib/server/routes/home-channel";
