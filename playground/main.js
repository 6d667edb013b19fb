import { KeyBar, useKey } from "./key-bar.js";
import { FillVariables, tabs, useCarriedIds } from "./tour.js";

const { React, ReactDOM, GraphiQL } = window;
const h = React.createElement;

/** An Authorization in GraphiQL's Headers pane wins over the key, to try one tab as another caller. */
async function send(key, body, typedHeaders) {
  const headers = new Headers(typedHeaders);
  headers.set("content-type", "application/json");
  if (key !== "" && !headers.has("authorization")) headers.set("authorization", `Bearer ${key}`);
  const response = await fetch(location.pathname, { method: "POST", headers, body: JSON.stringify(body) });
  return response.json();
}

function Playground() {
  const credential = useKey();
  const [ids, takeIds] = useCarriedIds();
  // GraphiQL fetches the schema again whenever its fetcher changes, so the fetcher reads the key through a ref.
  const key = React.useRef("");
  key.current = credential.key;
  const fetcher = React.useCallback(
    async (body, options) => {
      const answer = await send(key.current, body, options?.headers);
      takeIds(answer);
      return answer;
    },
    [takeIds],
  );

  return h(
    React.Fragment,
    null,
    h(KeyBar, { credential, post: fetcher }),
    h(
      GraphiQL,
      {
        fetcher,
        defaultTabs: tabs,
        defaultQuery: "",
        defaultEditorToolsVisibility: "variables",
        // Queries and their history hold identifiers, so they too end with the browser's tab.
        storage: sessionStorage,
        shouldPersistHeaders: false,
      },
      h(GraphiQL.Logo, null, h(FillVariables, { ids })),
    ),
  );
}

ReactDOM.createRoot(document.getElementById("root")).render(h(Playground));
