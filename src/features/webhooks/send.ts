// One signed request, as Standard Webhooks has it.
import { Webhook } from "standardwebhooks";
import { SetupError } from "../../kernel/errors.js";
import { callOut, isSuccess } from "../../kernel/outbound.js";
import { retryAfterMs } from "../../kernel/retry-after.js";
import type { Environment } from "../../kernel/settings.js";
import type { Endpoint } from "./settings.js";

export interface Message {
  readonly id: string;
  readonly type: string;
  readonly at: string;
  readonly personId: string | null;
  readonly payload: object;
}

export interface Failure {
  /** Such as HTTP_503, TIMEOUT or ECONNREFUSED. It quotes neither the answer nor the URL, which may hold a secret. */
  readonly code: string;
  /** The pause that the endpoint asked for. */
  readonly pauseMs: number | null;
}

/** Gives null for a delivery. It throws only once `stop` has fired. */
export type Send = (message: Message, stop?: AbortSignal) => Promise<Failure | null>;

function isSecret(text: string): boolean {
  const key = Buffer.from(text.slice("whsec_".length), "base64");
  return text === `whsec_${key.toString("base64")}` && key.length >= 24 && key.length <= 64;
}

/** During a rotation the variable holds two secrets, and each signs. */
function signersOf({ name, secret_env: variable }: Endpoint, env: Environment): Webhook[] {
  const secrets = (env[variable] ?? "").trim().split(/\s+/);
  if (secrets.every(isSecret)) return secrets.map((secret) => new Webhook(secret));
  throw new SetupError(
    `The webhook ${name} needs its secret in ${variable}: whsec_ and the base64 of 24 to 64 random bytes. ` +
      'Make one with: echo "whsec_$(openssl rand -base64 32)"',
  );
}

function headersOf({ name, headers_env = {} }: Endpoint, env: Environment): Record<string, string> {
  const headers = Object.entries(headers_env).map(([header, variable]) => {
    const value = env[variable]?.trim() ?? "";
    if (/^[ -~]+$/.test(value)) return [header.toLowerCase(), value];
    throw new SetupError(
      `The webhook ${name} needs the value of its header ${header} in ${variable}, as one line of ASCII.`,
    );
  });
  return Object.fromEntries(headers);
}

export function senderFor(endpoint: Endpoint, env: Environment = {}): Send {
  const [signers, fixed] = [signersOf(endpoint, env), headersOf(endpoint, env)];
  return async ({ id, type, at, personId, payload }, stop) => {
    const body = JSON.stringify({ type, timestamp: at, data: { id, personId, payload } });
    const sentAt = new Date();
    const headers = {
      "content-type": "application/json",
      "user-agent": "identity-hub",
      ...fixed,
      "webhook-id": id,
      "webhook-timestamp": `${Math.floor(sentAt.getTime() / 1000)}`,
      "webhook-signature": signers.map((signer) => signer.sign(id, sentAt, body)).join(" "),
    };
    const bounds = { timeoutMs: endpoint.timeout_seconds * 1000, stop };
    const reply = await callOut(endpoint.url, { method: "POST", headers, body }, bounds);
    if (isSuccess(reply)) return null;
    return { code: reply.silence ?? `HTTP_${reply.status}`, pauseMs: retryAfterMs(reply.headers.get("retry-after")) };
  };
}
