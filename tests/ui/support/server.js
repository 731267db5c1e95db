// A real server on loopback, and a proxy to put before it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { DATA, PREFIXES } from "./data.js";

export const TOKEN = "s3cret";
const PATH_PREFIX = "/data/graph";

/** Serves a store that exists, and resolves to its address and to a function that stops it. */
export async function serve(program, store, flags = []) {
  const server = spawn(program, ["serve", store, "--port", "0", "--quiet", ...flags], { env: { TRIVET_TOKEN: TOKEN } });
  const exit = once(server, "exit");
  for await (const line of createInterface({ input: server.stderr })) {
    const url = /(http:\S+\/)sparql/.exec(line)?.[1];
    if (url) return { url, stop: () => (server.kill(), exit) };
  }
  throw new Error("The server did not start.");
}

/** Strips the prefix and refuses any path without it, as nginx would. */
async function startProxy(upstream) {
  const proxy = createServer((incoming, outgoing) => {
    if (!incoming.url.startsWith(`${PATH_PREFIX}/`)) return outgoing.writeHead(500).end();
    const headers = { ...incoming.headers, "x-forwarded-for": "127.0.0.1" };
    const forwarded = request(upstream() + incoming.url.slice(PATH_PREFIX.length + 1), { method: incoming.method, headers, agent: false }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)));
    forwarded.on("error", () => outgoing.destroy());
    outgoing.on("close", () => forwarded.destroy());
    incoming.pipe(forwarded);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${proxy.address().port}${PATH_PREFIX}/`, stop: () => (proxy.close(), proxy.closeAllConnections()) };
}

/** Serves a new store. `url` is the address for the browser; `ask` and `jobs` go straight to the server. */
export async function startServer({ data = DATA, flags = ["--writable"], rules, textIndex, behindProxy }) {
  const folder = mkdtempSync(join(tmpdir(), "trivet-ui-"));
  const store = join(folder, "test.db");
  const trivet = (command, operands, input) => execFileSync(process.env.TRIVET, [command, store, ...operands], { input, stdio: "pipe" });
  trivet("load", ["-", "--format", "trig"], PREFIXES + data);
  if (rules) trivet("reason", ["--rules", rules]);
  if (textIndex) trivet("index", ["text"]);

  const proxy = behindProxy && (await startProxy(() => server.url));
  const server = await serve(process.env.TRIVET, store, [...flags, ...(proxy ? ["--public-url", proxy.url] : [])]);
  const call = (path, form) => fetch(server.url + path, { method: form ? "POST" : "GET", body: form && new URLSearchParams(form), headers: { Authorization: `Bearer ${TOKEN}` } });
  return {
    url: (proxy || server).url,
    call,
    ask: async (query) => (await (await call("sparql", { query })).json()).boolean,
    jobs: async () => (await call("queries")).json(),
    async stop() {
      if (proxy) proxy.stop();
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
