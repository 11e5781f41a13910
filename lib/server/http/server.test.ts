import { once } from "node:events";
import { connect } from "node:net";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { startHttpServer } from "./server";

test("an unread response is dropped, but a slow response is not", async () => {
  const server = await startHttpServer({
    host: "127.0.0.1",
    port: 0,
    logger: pino({ enabled: false }),
    unreadMs: 100,
  });
  onTestFinished(() => server.close());
  const responses = {};
  await server.open(
    (request, response) => Object.assign(responses, { [request.url]: response }),
    {},
    async () => {},
  );
  const waiting = fetch(`${server.url}/api/waiting`);
  const socket = connect(Number(new URL(server.url).port), "127.0.0.1").pause();
  onTestFinished(() => void socket.destroy());
  socket.write("GET /api/unread HTTP/1.1\r\nhost: localhost\r\n\r\n");
  await expect.poll(() => Object.keys(responses)).toHaveLength(2);

  await once(responses["/api/unread"].end(Buffer.alloc(32 * 2 ** 20)), "close");
  responses["/api/waiting"].end("Late");
  expect(await (await waiting).text()).toBe("Late");
});
