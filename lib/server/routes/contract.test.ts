import { expect, test } from "vitest";
import * as handlers from "./index";

const contract = Object.values(import.meta.glob(["@/lib/api/*.ts", "!**/*.test.ts"], { eager: true }))
  .flatMap((module) => Object.entries(module))
  .flatMap(([name, group]) => (name.endsWith("Api") ? Object.values(group) : []));

const served = Object.entries(import.meta.glob("@/app/api/**/*", { eager: true })).flatMap(([file, module]) =>
  Object.entries(module).map(([method, handler]) => ({ file, method, handler })),
);

test("app/api has exactly the contract's files and methods, each bound to its own entry", () => {
  expect(served.map(({ method, file }) => `${method} ${file}`).sort()).toEqual(
    contract.map(({ method, path }) => `${method} /app${path}/route.ts`).sort(),
  );
  for (const { file, method, handler } of served) {
    expect(contract).toContain(handler.route);
    expect([handler.route.method, `/app${handler.route.path}/route.ts`]).toEqual([method, file]);
  }
});

test("the fast path chooses from the handlers that Next serves", () => {
  expect(new Set(Object.values(handlers))).toEqual(new Set(served.map(({ handler }) => handler)));
});

test("each entry declares the parameters in its path", () => {
  for (const { path, params } of contract)
    expect(Object.keys(params?.shape ?? {}), path).toEqual(path.match(/\w+(?=\])/g) ?? []);
});
