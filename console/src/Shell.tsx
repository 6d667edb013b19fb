// The frame around every page, and which page each address shows.
import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import icon from "../icon.svg";
import { personIdInAddress } from "./lib/address";
import { currentCredential, signOut } from "./lib/credential";
import { t } from "./lib/language";
import { restoreScroll } from "./lib/place";
import { type Need, useSession } from "./lib/session";
import { settings } from "./lib/settings";
import { Accounts } from "./pages/Accounts";
import { Audit } from "./pages/Audit";
import { Access } from "./pages/access/Access";
import { OwnReview, useHasItems } from "./pages/access/OwnReview";
import { Duplicates } from "./pages/duplicates/Duplicates";
import { Home } from "./pages/Home";
import { Invitations } from "./pages/Invitations";
import { Import } from "./pages/import/Import";
import { Keys } from "./pages/Keys";
import { Organisation } from "./pages/organisation/Organisation";
import { People } from "./pages/People";
import { PersonPage } from "./pages/person/PersonPage";
import { Realms } from "./pages/Realms";
import { Schedule } from "./pages/Schedule";
import { Announcement } from "./ui/Announcement";
import { Needs } from "./ui/Loaded";
import { Page } from "./ui/parts";
import { Toast } from "./ui/Toast";

type Section = readonly [path: string, title: string, needs: readonly Need[], page: () => ReactNode];

const sections = (): Section[] => [
  ["/people", t("People", "人"), ["identity:list", "identity:names"], People],
  ["/duplicates", t("Duplicates", "重複"), ["identity:list", "identity:merge"], Duplicates],
  ["/import", t("Import", "取り込み"), ["identity:provision"], Import],
  ["/organisation", t("Organisation", "組織"), ["identity:read"], Organisation],
  ["/schedule", t("Changes to come", "予定"), ["identity:list"], Schedule],
  ["/accounts", t("Accounts", "アカウント"), ["identity:list"], Accounts],
  ["/access", t("Access", "アクセス権"), ["identity:read"], Access],
  ["/review", t("Your review", "あなたの棚卸し"), [], OwnReview],
  ["/invitations", t("Invitations", "招待"), ["identity:write"], Invitations],
  ["/realms", t("Realms", "村"), ["identity:read"], Realms],
  ["/keys", t("Keys", "キー"), ["operator"], Keys],
  ["/audit", t("Audit log", "監査ログ"), ["identity:audit"], Audit],
];

export function Shell({ languageSwitch }: { readonly languageSwitch: ReactNode }): ReactElement {
  const { may, caller } = useSession();
  const [path] = useLocation();
  const [main, lastPath] = [useRef<HTMLElement>(null), useRef(path)];
  useEffect(() => {
    if (lastPath.current === path) return;
    lastPath.current = path;
    // As after loading a page: the keyboard and a screen reader start at its top.
    main.current?.focus({ preventScroll: true });
    return restoreScroll();
  }, [path, main, lastPath]);
  const [hasScopes, hasItems] = [caller.scopes.length > 0, useHasItems()];
  const open = sections().filter(([to, , needs]) => (to === "/review" ? hasItems : may(...needs)));
  const links = hasScopes || !hasItems ? [["/", t("Home", "ホーム")] as const, ...open] : open;
  const isHere = (to: string): boolean => path === to || path.startsWith(`${to}/`);

  return (
    <div className="shell">
      <header>
        <button type="button" className="skip" onClick={() => main.current?.focus()}>
          {t("Skip to the page", "本文へ移動")}
        </button>
        <p className="brand">
          <img src={icon} alt="" /> Identity Hub
        </p>
        <nav aria-label={t("Sections", "メニュー")}>
          {links.map(([to, title]) => (
            <Link key={to} href={to} aria-current={isHere(to) ? "page" : undefined}>
              {title}
            </Link>
          ))}
        </nav>
        <div className="account">
          <bdi>{currentCredential()?.name ?? caller.name}</bdi>
          <small>{t(`Times: ${settings.timeZone}`, `時刻: ${settings.timeZone}`)}</small>
          {languageSwitch}
          <button type="button" className="quiet" onClick={signOut}>
            {t("Sign out", "サインアウト")}
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Switch>
          <Route path="/">{hasScopes || !hasItems ? <Home /> : <Redirect to="/review" replace />}</Route>
          <Route path="/people/:id">{({ id }) => <PersonPage key={id} id={personIdInAddress()} />}</Route>
          {sections().map(([to, title, needs, Content]) => (
            <Route key={to} path={to}>
              {may(...needs) ? (
                <Content />
              ) : (
                <Page title={title}>
                  <Needs any={needs} />
                </Page>
              )}
            </Route>
          ))}
          <Route>
            <Page title={t("There is no such page", "ページが見つかりません")} />
          </Route>
        </Switch>
        <Toast />
        <Announcement />
      </main>
    </div>
  );
}
