export { replayWebhook, testWebhook } from "./admin.js";
export { GONE } from "./cursor.js";
export { listWebhooks, type WebhookStatus } from "./status.js";
