export {
  needsAttention,
  planProvisioning,
  provisioningStatus,
  type RunOptions,
  type RunResult,
  runProvisioning,
  type Status,
} from "./commands.js";
