export { federateSubgraphs } from "@wundergraph/composition";
