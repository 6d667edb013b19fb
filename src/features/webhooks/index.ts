export { replayWebhook, testWebhook } from "./admin.js";
export { listWebhooks, type WebhookStatus } from "./status.js";
