export {
  type DirectoryRecord,
  type IdentityProvider,
  type Problem,
  type ProviderContext,
  ProviderError,
  type ProviderFactory,
} from "./directory/provider.js";
export { SetupError } from "./errors.js";
export { type ChannelHandle, normalHandle, type PhoneRegion } from "./identifier/identifier.js";
export { buildServer, type HubServer, type ServerOptions } from "./server.js";
