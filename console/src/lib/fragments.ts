import { graphql } from "../generated";

graphql(`fragment Refusal on IdentityError { code message field personIds }`);
graphql(`fragment Changed on PersonPayload { changed userErrors { ...Refusal } }`);
graphql(`fragment Next on PageInfo { more: hasNextPage cursor: endCursor }`);
graphql(`fragment Named on Person { id displayName erasedAt }`);
graphql(`fragment Listed on Person {
  ...Named nameReading active enrolled canonical { status } posts { title unit { name } }
}`);
