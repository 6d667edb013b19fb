import { setFlagsFromString } from "node:v8";
import { buildProgram } from "./program.js";
import { tell } from "./run.js";

// By default V8 also optimises the code that the embedded database runs only to start, which costs a fifth of a first start.
setFlagsFromString("--wasm-tiering-budget=30000000");

// A reader such as `head` may stop early. The command still has to close its database.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

if (Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name))) {
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import("undici");
  setGlobalDispatcher(new EnvHttpProxyAgent());
}

try {
  await buildProgram().parseAsync();
} catch (error) {
  // MikroORM puts the statement, values included, before the database's own words.
  const message =
    error instanceof Error ? error.message.replace(/^(select|insert|update|delete) .* - /s, "") : String(error);
  tell(`identity-hub: ${message}`);
  process.exitCode = 1;
  // Whatever the failure left running must not keep a supervisor from starting the command again.
  setTimeout(process.exit, 5_000).unref();
}
