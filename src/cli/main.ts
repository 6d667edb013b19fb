#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { addBackupCommands } from "./backup.js";
import { addDirectoryCommands } from "./directory.js";
import { addDiscloseCommand } from "./disclose.js";
import { addImportCommands } from "./import.js";
import { addInvitationCommands } from "./invitation.js";
import { addKeyCommands } from "./key.js";
import { addKeycloakCommands } from "./keycloak.js";
import { addMcpCommand } from "./mcp.js";
import { tell } from "./run.js";
import { addServeCommands } from "./serve.js";
import { addServicesCommands } from "./services.js";
import { addShowCommand } from "./show.js";
import { addVerifyCommand } from "./verify.js";

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const program = new Command("identity-hub").description(description).version(version).showHelpAfterError();
addServeCommands(program);
addKeyCommands(program);
addShowCommand(program);
addDirectoryCommands(program);
addImportCommands(program);
addKeycloakCommands(program);
addInvitationCommands(program);
addServicesCommands(program);
addMcpCommand(program);
addDiscloseCommand(program);
addVerifyCommand(program);
addBackupCommands(program);

// A reader such as `head` may stop early. The command still has to close its database.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  // MikroORM puts the statement, values included, before the database's own words.
  const message =
    error instanceof Error ? error.message.replace(/^(select|insert|update|delete) .* - /s, "") : String(error);
  tell(`identity-hub: ${message}`);
  process.exitCode = 1;
}
