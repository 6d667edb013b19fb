import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactElement, type ReactNode, useState } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { cache, useData } from "./lib/api";
import { setCredential, useCredential } from "./lib/credential";
import { type Language, language, setLanguage, t } from "./lib/language";
import { finishSignIn } from "./lib/oidc";
import { CALLER, REGISTRY, Session, SessionContext } from "./lib/session";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { Loaded } from "./ui/Loaded";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/pages.css";
import "./styles/import.css";

function SignedIn({ languageSwitch }: { readonly languageSwitch: ReactNode }): ReactElement {
  const asked = useData(CALLER, {});
  const caller = asked.data?.identityCaller;
  const reads = caller?.allows.includes("identity:read") ?? false;
  const registry = useData(REGISTRY, {}, { enabled: reads });
  if (!caller || (reads && !registry.data)) {
    return (
      <main className="sign-in">
        <Loaded<unknown> from={caller ? registry : asked}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <SessionContext.Provider value={new Session(caller, registry.data)}>
      <Shell languageSwitch={languageSwitch} />
    </SessionContext.Provider>
  );
}

function Console({ issuerFault }: { readonly issuerFault: unknown }): ReactElement {
  const { credential, wasRefused } = useCredential();
  const [, redraw] = useState(language());
  const other = t<Language>("ja", "en");
  function switchLanguage(): void {
    setLanguage(other);
    redraw(other);
  }
  const languageSwitch = (
    <button type="button" className="quiet" lang={other} onClick={switchLanguage}>
      {t("日本語", "English")}
    </button>
  );
  return (
    <QueryClientProvider client={cache}>
      <Router base="/console">
        {credential ? (
          <SignedIn languageSwitch={languageSwitch} />
        ) : (
          <SignIn wasRefused={wasRefused} issuerFault={issuerFault} languageSwitch={languageSwitch} />
        )}
      </Router>
    </QueryClientProvider>
  );
}

/** `#key=KEY`, as in the link that the first start prints, is taken out of the address bar. */
async function takeCredential(): Promise<void> {
  const secret = new URLSearchParams(location.hash.slice(1)).get("key");
  if (secret) history.replaceState(null, "", location.pathname + location.search);
  const credential = secret ? { secret } : await finishSignIn();
  if (credential) setCredential(credential);
}

// A link that is opened in this tab changes only the hash. Nothing of the earlier credential may stay on the screen.
addEventListener("hashchange", () => {
  if (!new URLSearchParams(location.hash.slice(1)).has("key")) return;
  sessionStorage.clear();
  location.reload();
});

const issuerFault = await takeCredential().catch((error: unknown) => error);
createRoot(document.getElementById("root") as HTMLElement).render(<Console issuerFault={issuerFault} />);
