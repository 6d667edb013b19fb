// How far a page was loaded and scrolled. It is kept with the step of the browser's history, so that Back finds it.

export function placeInHistory(name: string): number {
  return history.state?.[name] ?? 0;
}

export function rememberPlace(name: string, value: number): void {
  history.replaceState({ ...history.state, [name]: value }, "");
}

/** Scrolls to where this step was left, as the page grows, until the clerk acts. Gives a function that stops it. */
export function restoreScroll(): () => void {
  const top = placeInHistory("scroll");
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) growth.disconnect();
  });
  growth.observe(document.body);
  const stop = (): void => growth.disconnect();
  for (const act of ["wheel", "pointerdown", "keydown"]) addEventListener(act, stop, { once: true });
  return stop;
}

history.scrollRestoration = "manual";
addEventListener("click", () => rememberPlace("scroll", scrollY), { capture: true });
