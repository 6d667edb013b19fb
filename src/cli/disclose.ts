import type { Command } from "commander";

export function addDiscloseCommand(_program: Command): void {}
