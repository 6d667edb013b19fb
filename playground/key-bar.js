const { React } = window;
const h = React.createElement;
const STORED = "identity-hub:key";
const CHECK_DELAY_MS = 200;

/** The key as it may be pasted, with spaces around it or the word Bearer before it. */
const clean = (text) => text.trim().replace(/^Bearer\s+/i, "");

/** The key, which lasts as long as the browser's tab. `#key=KEY` sets it, and is taken out of the address bar. */
export function useKey() {
  const [text, setText] = React.useState(() => sessionStorage.getItem(STORED) ?? "");
  React.useEffect(() => sessionStorage.setItem(STORED, text), [text]);
  React.useEffect(() => {
    function takeFromAddress() {
      const key = new URLSearchParams(location.hash.slice(1)).get("key");
      if (key === null) return;
      history.replaceState(null, "", location.pathname + location.search);
      setText(key);
    }
    takeFromAddress();
    addEventListener("hashchange", takeFromAddress);
    return () => removeEventListener("hashchange", takeFromAddress);
  }, []);
  return { key: clean(text), text, setText };
}

const MISSING = {
  tone: "missing",
  message: [
    "Paste the key that the first start printed, or make one: ",
    h("code", null, "npm run hub -- key create me --scope admin --clearance internal"),
  ],
};
const CHECKING = { tone: "checking", message: ["Checking…"] };
const refused = (message) => ({ tone: "refused", message: [message] });

async function check(key, post) {
  // A browser throws on a header with other characters, before the hub can say anything.
  if (/[^!-~]/.test(key)) return refused("That is not a key: a key is ASCII, with no spaces.");
  try {
    const { errors } = await post({ query: "{ realms { key } }" });
    return errors ? refused(errors[0].message) : { tone: "accepted", message: ["Key accepted."] };
  } catch {
    return refused("The hub does not answer. Is it running?");
  }
}

/** The key's field, and what the hub makes of the key. */
export function KeyBar({ credential: { key, text, setText }, post }) {
  const [checked, setChecked] = React.useState(null);
  React.useEffect(() => {
    if (key === "") return;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const verdict = await check(key, post);
      if (isCurrent) setChecked({ key, ...verdict });
    }, CHECK_DELAY_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [key, post]);
  const verdict = checked?.key === key ? checked : CHECKING;
  const { tone, message } = key === "" ? MISSING : verdict;

  return h(
    "header",
    { className: "graphiql-container key-bar" },
    h("h1", null, "Identity Hub"),
    h("label", { htmlFor: "key" }, "API key"),
    h("input", {
      id: "key",
      type: "password",
      autoComplete: "off",
      placeholder: "Paste a key",
      value: text,
      onChange: (event) => setText(event.target.value),
    }),
    h("p", { role: "status", className: tone }, ...message),
  );
}
