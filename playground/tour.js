// The example tabs, and the ids that pass between them: an answer's `visitorId` becomes a later tab's `$visitorId`.
import examples from "./examples.js";

const { React, GraphiQL } = window;
const STORED = "identity-hub:ids";
const PLACEHOLDERS = { visitorId: "run the Visitor tab first", employeeId: "run the Employee tab first" };
const format = (variables) => JSON.stringify(variables, null, 2);

export const tabs = examples.map((query) => {
  const needed = Object.entries(PLACEHOLDERS).filter(([name]) => query.includes(`$${name}`));
  return { query, variables: needed.length > 0 ? format(Object.fromEntries(needed)) : "" };
});

/** For each name, the ids that answers have given it, newest last; and the function that takes them from an answer. */
export function useCarriedIds() {
  const [ids, setIds] = React.useState(() => JSON.parse(sessionStorage.getItem(STORED)) ?? {});
  React.useEffect(() => sessionStorage.setItem(STORED, JSON.stringify(ids)), [ids]);
  const takeIds = React.useCallback((answer) => {
    const person = answer.data?.registerPerson?.person;
    for (const name of Object.keys(PLACEHOLDERS)) {
      // After the merge a registration answers with the canonical id, but the first origin still has the visitor's.
      const id = person?.[name] ?? person?.origins?.[0]?.[name];
      if (id) setIds((known) => ({ ...known, [name]: [...(known[name] ?? []), id] }));
    }
  }, []);
  return [ids, takeIds];
}

/** Replaces placeholders and earlier carried ids, never a value that the user typed. */
function fill(text, ids) {
  return text.replace(/"(\w+)": "([^"]*)"/g, (pair, name, value) => {
    const isOurs = Object.hasOwn(ids, name) && (value === PLACEHOLDERS[name] || ids[name].includes(value));
    return isOurs ? `"${name}": "${ids[name].at(-1)}"` : pair;
  });
}

/** Draws nothing. Inside GraphiQL, it fills in the variables of each tab as it opens. */
export function FillVariables({ ids }) {
  const { variableEditor, tabs, activeTabIndex } = GraphiQL.React.useEditorContext();
  const tabId = tabs[activeTabIndex].id;
  React.useEffect(() => {
    if (!variableEditor || !tabId) return;
    const filled = fill(variableEditor.getValue(), ids);
    if (filled !== variableEditor.getValue()) variableEditor.setValue(filled);
  }, [variableEditor, tabId, ids]);
  return null;
}
