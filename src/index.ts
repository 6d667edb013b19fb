export { type DirectoryRecord, type IdentityProvider, ProviderError } from "./directory/provider.js";
export { type ChannelHandle, normalHandle } from "./identifier/identifier.js";
export { buildServer, type HubServer, type ServerOptions } from "./server.js";
