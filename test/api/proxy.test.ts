import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { spawnCli } from "../support/cli.js";
import { slow } from "../support/home.js";
import { useHub } from "../support/hub.js";

const hub = useHub();

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

slow(
  "an outgoing call goes through the proxy unless NO_PROXY names its host, with a webhook's own header",
  async () => {
    const [tunnels, seen] = [[], []];
    const receiver = await listening(
      createServer(({ headers }, response) => seen.push(headers.authorization) && response.end()),
    );
    const proxy = await listening(
      createServer().on("connect", ({ url }, socket) => {
        tunnels.push(url);
        const onward = connect(Number(receiver.split(":")[1]), "127.0.0.1", () =>
          socket.write("HTTP/1.1 200 OK\r\n\r\n"),
        );
        for (const [from, to] of [
          [socket, onward],
          [onward, socket],
        ])
          from.on("error", () => {}).pipe(to);
      }),
    );
    await hub.cli("key", "create", "hook", "--scope", "identity:list");
    const webhook = `name = "crm"\nurl = "http://${receiver}/"\nsecret_env = "SECRET"\nkey = "hook"\nheaders_env.Authorization = "BASIC"`;
    writeFileSync(join(hub.home, "identity-hub.toml"), `[[webhooks]]\n${webhook}`);
    const env = { ...hub.env, SECRET: `whsec_${"A".repeat(32)}`, BASIC: "Basic dTpw", HTTP_PROXY: `http://${proxy}` };
    for (const more of [{}, { NO_PROXY: "127.0.0.1" }]) await spawnCli({ ...env, ...more }, "webhook", "test", "crm");
    expect([tunnels, seen]).toEqual([[receiver], ["Basic dTpw", "Basic dTpw"]]);
  },
);
