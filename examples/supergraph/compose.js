import { composeServices } from "@apollo/composition";
import { parse } from "graphql";
import { request } from "./request.js";

/** The supergraph's SDL, from running subgraphs given as `{ name: url }`. Reading the hub's schema needs no key. */
export async function compose(urls) {
  const subgraphs = await Promise.all(
    Object.entries(urls).map(async ([name, url]) => {
      const { _service } = await request(url, { query: "{ _service { sdl } }" });
      return { name, url, typeDefs: parse(_service.sdl) };
    }),
  );
  const { supergraphSdl, errors } = composeServices(subgraphs);
  if (errors) throw new Error(errors.map((error) => error.message).join("\n"));
  return supergraphSdl;
}
