import type { Command } from "commander";

export function addKeycloakCommands(_program: Command): void {}
